"""Guards the runs of the OpenAI Agents SDK."""

try:
    from .guard_runner import guard_runner
    from .run_state import HeldCall, held_calls
except ModuleNotFoundError as error:
    fix = 'Install it with: pip install "./python[openai-agents]"'
    raise ModuleNotFoundError(
        f"{error}. This adapter needs the OpenAI Agents SDK. {fix}", name=error.name
    ) from None

__all__ = ["HeldCall", "guard_runner", "held_calls"]
