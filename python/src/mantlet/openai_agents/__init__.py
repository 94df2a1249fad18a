"""Guards the runs of the OpenAI Agents SDK."""

from ..frameworks.private_names import import_failure

try:
    from .guard_runner import guard_runner
    from .run_state import HeldCall, held_calls
except ImportError as error:
    raise import_failure(error, "openai-agents") from None

__all__ = ["HeldCall", "guard_runner", "held_calls"]
