"""An error's type says what happens next. Any other exception ends the process unacknowledged."""


class AwmdError(Exception):
    """The message is one line that names the cause, fit to show to a user."""


class Invalid(AwmdError):
    """The input can never be processed: a dead letter, or a 4xx."""


class TooLarge(Invalid):
    """The input is past a stated limit of size."""


class NotFound(Invalid):
    """The input names something that does not exist."""


class Defect(Invalid):
    """A bug in awmd that this input brings out. It would recur, so the input waits for a fix."""


class Transient(AwmdError):
    """Something that we depend on is away: wait, and try again in place."""


class Conflict(AwmdError):
    """Another writer came first: reload, and decide again."""
