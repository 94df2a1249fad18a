"""Guards an LLM agent against prompt injection. Every verdict comes from a Mantlet server."""

from .async_guard import AsyncGuard, AsyncSession
from .decorator import tool
from .errors import CallHeldError, GuardError, MantletError, ToolError
from .guard import Guard
from .results import (
    Approval,
    Call,
    Consequence,
    Decision,
    Evidence,
    FilterResult,
    Finding,
    Mode,
    Objection,
    RegisteredTool,
    Source,
    Span,
    Status,
    Verdict,
)
from .session import Session
from .stateless import policy
from .untrusted import mark_untrusted

__all__ = [
    "Approval",
    "AsyncGuard",
    "AsyncSession",
    "Call",
    "CallHeldError",
    "Consequence",
    "Decision",
    "Evidence",
    "FilterResult",
    "Finding",
    "Guard",
    "GuardError",
    "MantletError",
    "Mode",
    "Objection",
    "RegisteredTool",
    "Session",
    "Source",
    "Span",
    "Status",
    "ToolError",
    "Verdict",
    "mark_untrusted",
    "policy",
    "tool",
]
