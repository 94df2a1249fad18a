"""Guards the runs of the OpenAI Agents SDK."""

from .guard_runner import guard_runner
from .run_state import HeldCall, held_calls

__all__ = ["HeldCall", "guard_runner", "held_calls"]
