"""Learning a site again."""

from collections.abc import Iterator

from fastapi import APIRouter
from fastapi.responses import StreamingResponse
from pydantic import Field

from awmd.core.model.errors import AwmdError
from awmd.core.model.runs import Name
from awmd.pipeline.relearn import KIND, USUAL_REASON, Progress, relearn
from awmd.web.access import Operator
from awmd.web.api.common import Order

router = APIRouter(tags=["releases"])


class JsonLines(StreamingResponse):
    media_type = "application/jsonl"


class RelearnOrder(Order):
    dry_run: bool = Field(False, description="Give the diff, and change nothing.")


@router.post("/v1/sites/{site}/relearn", response_class=JsonLines)
def relearn_site(caller: Operator, site: Name, order: RelearnOrder = RelearnOrder()) -> JsonLines:
    """Learns the site again from its stored runs, as one version.

    Answers in JSON Lines of `done` and `total`. The last has a `result` with the diff, or an `error`.
    """
    cause = caller.cause(KIND, order.reason or USUAL_REASON)
    progress = relearn(caller.services.editor, caller.site(site), cause, dry_run=order.dry_run)
    return JsonLines(_lines(progress))


def _lines(progress: Iterator[Progress]) -> Iterator[str]:
    """Once the answer has begun, its status cannot say that it failed."""
    latest = Progress(done=0, total=0)
    try:
        for latest in progress:
            yield latest.model_dump_json(exclude_none=True) + "\n"
    except AwmdError as error:
        yield latest.model_copy(update={"error": str(error)}).model_dump_json(exclude_none=True) + "\n"
