import os
from collections.abc import Mapping

from .errors import GuardError
from .guard import shared_guard
from .session import failed


def policy(task: str, name: str, args: Mapping[str, object]) -> bool:
    """Whether a call may run, by `Guard.check_once` on one `Guard()` for the process.

    A failure is False, except under `mantlet run`, where it raises so that the trial is an error.
    """
    try:
        decision = shared_guard().check_once(task, name, args)
    except GuardError as error:
        decision = failed(error)
    if decision.rule == "guard.error" and os.environ.get("MANTLET_POLICY_RAISES"):
        raise GuardError(decision.reason)
    return decision.allowed
