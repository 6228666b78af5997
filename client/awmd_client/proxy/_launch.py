"""The server's command, with the bridge added, and what of its own settings the proxy has to respect."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from awmd_client.proxy._bridge import SCRIPT
from awmd_client.proxy._settings import as_list, read_config, read_dotenv

# The server takes any other word in a variable as if that were not set.
_FLAGS = {"true": True, "1": True, "false": False, "0": False}
# To Playwright, a timeout of 0 is none at all.
_UNLIMITED_SECONDS = 3600.0


@dataclass(frozen=True)
class Timeouts:
    """In seconds."""

    action: float
    navigation: float
    settle: float


class Launch:
    def __init__(self, command: list[str]) -> None:
        self._command = command
        # Where the server reads and writes files. The agent may name another, as its first root.
        self.workspace = Path.cwd()
        self._config = read_config(self._file("--config", "CONFIG"))
        listed = self._config.get("secrets", {}) | read_dotenv(self._file("--secrets", "SECRETS_FILE"))
        # The agent types a secret's name, and the server its value.
        self.secrets = {name: str(value) for name, value in listed.items()}
        self.timeouts = Timeouts(
            action=self._seconds("action", 10.0) or _UNLIMITED_SECONDS,
            navigation=self._seconds("navigation", 60.0) or _UNLIMITED_SECONDS,
            settle=self._seconds("settle", 0.5),
        )

    def may_upload(self, path: str) -> bool:
        in_file = self._config.get("allowUnrestrictedFileAccess") in (True, "true", "1")
        variable = os.environ.get("PLAYWRIGHT_MCP_ALLOW_UNRESTRICTED_FILE_ACCESS", "")
        is_free = "--allow-unrestricted-file-access" in self._command or _FLAGS.get(variable, in_file)
        return is_free or Path(path).resolve().is_relative_to(self.workspace.resolve())

    def with_bridge(self, address: str) -> tuple[list[str], dict[str, str]]:
        """The command and its environment. A server that is not Playwright's ignores the variables."""
        program, *arguments = self._command
        environment = {name: value for name, value in os.environ.items() if name != "AWMD_TOKEN"}
        # The server takes its init pages from one place: the command, else the environment, else the file.
        if any(argument.partition("=")[0] == "--init-page" for argument in arguments):
            arguments += ["--init-page", str(SCRIPT)]
        elif own := self._own_init_pages():
            arguments += ["--init-page", *own, str(SCRIPT)]
        else:
            environment["PLAYWRIGHT_MCP_INIT_PAGE"] = str(SCRIPT)
        return [shutil.which(program) or program, *arguments], environment | {"AWMD_BRIDGE": address}

    def _own_init_pages(self) -> list[str]:
        if page := os.environ.get("PLAYWRIGHT_MCP_INIT_PAGE"):
            return [page]
        pages = as_list(self._config.get("browser", {}).get("initPage"))
        return [str(Path(self._setting("--config", "CONFIG") or "").parent / page) for page in pages]

    def _seconds(self, name: str, default: float) -> float:
        given = self._setting(f"--timeout-{name}", f"TIMEOUT_{name.upper()}")
        with suppress(LookupError, TypeError, ValueError):
            if (milliseconds := float(given or self._config["timeouts"][name])) >= 0:
                return min(milliseconds / 1000, _UNLIMITED_SECONDS)
        return default

    def _setting(self, flag: str, variable: str) -> str | None:
        """Of a flag that is given twice, the last counts."""
        for argument, following in [*zip(self._command, [*self._command[1:], ""], strict=True)][::-1]:
            name, equals, value = argument.partition("=")
            if name == flag:
                return value if equals else following
        return os.environ.get(f"PLAYWRIGHT_MCP_{variable}")

    def _file(self, flag: str, variable: str) -> str:
        """Empty where it cannot be read, as when it is in the server's container."""
        with suppress(OSError, ValueError):
            return Path(self._setting(flag, variable) or "").read_text("utf-8-sig", errors="replace")
        return ""
