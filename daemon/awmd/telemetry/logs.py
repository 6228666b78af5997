"""One line for each log entry, on standard error. Values are quoted, so that none can forge a line."""

import logging
import sys
from typing import Literal

import structlog
from pydantic import BaseModel, Field

from awmd.core.text.visible import visible

# These narrate every rebalance and retry. Our own consume loop says what matters.
_CHATTY = ("faust", "aiokafka", "mode", "alembic", "httpx2", "openai", "mcp")


class LogOptions(BaseModel):
    log_level: Literal["debug", "info", "warning", "error"] = Field("info", description="The least to log.")
    log_format: Literal["text", "json"] = Field("text", description="The form of log lines.")


def configure(options: LogOptions) -> None:
    stamps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso", utc=True),
        # Not the rich traceback, which prints local variables, and so whole runs.
        structlog.processors.format_exc_info,
    ]
    renderer: structlog.typing.Processor = structlog.processors.JSONRenderer()
    if options.log_format == "text":
        stamps.append(_keep_to_one_entry)
        renderer = structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(),
            repr_native_str=True,
            exception_formatter=structlog.dev.plain_traceback,
        )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=stamps))
    logging.basicConfig(handlers=[handler], level=options.log_level.upper(), force=True)
    for name in _CHATTY:
        logging.getLogger(name).setLevel(logging.INFO if options.log_level == "debug" else logging.CRITICAL)
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *stamps,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )


def _keep_to_one_entry(_: object, __: str, entry: structlog.typing.EventDict) -> structlog.typing.EventDict:
    """Libraries' messages and tracebacks are not quoted, and may hold text from runs."""
    entry["event"] = visible(str(entry.get("event"))).replace("\n", "\\n")
    if "exception" in entry:
        entry["exception"] = "  " + visible(entry["exception"]).replace("\n", "\n  ")
    return entry
