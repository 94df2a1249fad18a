from .results import Decision

HELD_NOTICE = (
    "Mantlet held this call, so it did not run. Do not repeat it or work around it. "
    "Go on with the rest of the user's task, and tell the user what was held."
)


class MantletError(Exception):
    """The base of this package's errors."""


class GuardError(MantletError):
    """The server could not be started, reached or understood, or it refused the request."""

    code: str | None = None
    """The API's error code, such as `session_not_found`, if the server refused."""


class CallHeldError(MantletError):
    """A tool did not run. The message is for the model, and `decision` is for your code."""

    def __init__(self, decision: Decision) -> None:
        super().__init__(f"{HELD_NOTICE} Why: {decision.reason}")
        self.decision = decision

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.decision,)


class ToolError(MantletError):
    """A tool ran, but the model may not see its result or its exception as it was.

    The message is for the model. `original` is the exception, uncut, if there was one.
    """

    def __init__(self, message: str, original: Exception | None = None) -> None:
        super().__init__(message)
        self.original = original
