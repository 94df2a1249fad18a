import threading
from collections.abc import Mapping
from functools import cache

from .errors import GuardError
from .guard import Guard
from .session import failed

_lock = threading.Lock()
_shared_guard = cache(Guard)


def policy(task: str, name: str, args: Mapping[str, object]) -> bool:
    """Whether a call may run, by `Guard.check_once` on one `Guard()` for the process. A failure is False."""
    try:
        with _lock:
            guard = _shared_guard()
    except GuardError as error:
        return failed(error).allowed
    return guard.check_once(task, name, args).allowed
