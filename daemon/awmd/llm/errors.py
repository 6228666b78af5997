"""How a model call fails: in a way that passes, or in one that does not."""

import re
from typing import Literal

from awmd.core.model.errors import AwmdError, Transient

WaitReason = Literal["outage", "rate_limit", "quota", "budget"]

_OUT_OF_CREDIT = re.compile(r"insufficient_quota|credit balance|billing|budget|usage limit|spend")
_TOO_LONG = re.compile(r"context[ _](?:length|size|window)|too (?:long|large)|maximum number of tokens")
_CREDIT_RECHECK_SECONDS = 30


class Unavailable(Transient):
    """No request would get through now. The message never quotes the server, which may echo a run."""

    def __init__(self, reason: WaitReason, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.reason: WaitReason = reason
        self.retry_after = retry_after


class Faltered(Unavailable):
    """An outage, unless other requests get through meanwhile: then this request is the cause."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__("outage", message, retry_after)


class TimedOut(Faltered):
    """A slow server answers a tiny request too, so only other real ones show that this is the cause."""


class Unusable(AwmdError):
    """The server refused this very request, or its answer cannot be read. Waiting will not help."""


class Refused(Unusable):
    """A 4xx. The server's complaint may echo a run, so it is searched but never shown."""

    def __init__(self, status: int, complaint: str) -> None:
        super().__init__(f"the model's server refused the request with HTTP {status}")
        self._complaint = complaint
        self.is_too_long = status == 413 or bool(_TOO_LONG.search(complaint))

    def names(self, *words: str) -> bool:
        return any(word in self._complaint for word in words)

    def as_outage(self) -> Unavailable:
        """For the refusal of a request that cannot be at fault itself."""
        hint = "OPENAI_API_KEY" if self.names("key", "auth") else "AWMD_MODEL and its settings"
        return out_of_credit(self._complaint) or Unavailable("outage", f"{self}: check {hint}")


def out_of_credit(complaint: str) -> Unavailable | None:
    # A rate limit's message may link to the page on billing.
    if not _OUT_OF_CREDIT.search(complaint) or re.search(r"\brate", complaint):
        return None
    return Unavailable("quota", "the model's account is out of credit", _CREDIT_RECHECK_SECONDS)


def error_for(status: int, complaint: str, retry_after: float | None = None) -> Unavailable | Refused:
    """Whose fault a status is: every request's, this one's, or one that it takes another request to tell."""
    complaint, message = complaint[:4000].lower(), f"the model's server answered HTTP {status}"
    if status in (400, 403, 413, 422, 451) or (status == 429 and "request too large" in complaint):
        return Refused(status, complaint)
    if status in (402, 429):
        spent = out_of_credit("billing" if status == 402 else complaint)
        return spent or Unavailable("rate_limit", message, retry_after)
    if status == 401:
        return Unavailable("outage", f"{message}: check OPENAI_API_KEY")
    if status == 404:
        return Unavailable("outage", f"{message}: check AWMD_MODEL, and that OPENAI_BASE_URL ends in /v1")
    is_overloaded = status in (503, 529)
    return Unavailable("outage", message, retry_after) if is_overloaded else Faltered(message, retry_after)
