"""How a model call fails: in a way that passes, or in one that does not."""

from typing import Literal

from awmd.core.model.errors import AwmdError, Transient

WaitReason = Literal["outage", "rate_limit", "quota", "budget"]


class Unavailable(Transient):
    """No request would get through now. The message never quotes the server, which may echo a run."""

    def __init__(self, reason: WaitReason, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.reason: WaitReason = reason
        self.retry_after = retry_after


class Faltered(Unavailable):
    """An outage, unless other requests get through meanwhile: then this request is the cause."""

    def __init__(self, message: str) -> None:
        super().__init__("outage", message)


class Unusable(AwmdError):
    """The server refused this very request, or its answer cannot be read. Waiting will not help."""


class Refused(Unusable):
    """A 4xx. The server's complaint may echo a run, so it is searched but never shown."""

    def __init__(self, status: int, complaint: str) -> None:
        super().__init__(f"the model's server refused the request with HTTP {status}")
        self._complaint = complaint

    def names(self, *words: str) -> bool:
        return any(word in self._complaint for word in words)

    @property
    def is_specific(self) -> bool:
        """Whether it blames a part of the request, so that another request could pass."""
        return self.names(
            *("context", "too long", "too large", "image", "vision", "filter", "policy"),
            *("response_format", "json_object", "max_completion_tokens"),
        )
