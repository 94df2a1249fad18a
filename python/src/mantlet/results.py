"""What the guard answers. Untrusted text is left out of each `repr`, which a model may get to read."""

from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypeVar

Mode = Literal["balanced", "strict", "shadow"]
Source = Literal["system", "user", "tool", "retrieved", "agent", "memory", "history"]
Verdict = Literal["allow", "ask", "deny"]
Consequence = Literal["inert", "contained", "crossing", "critical"]
ApprovalState = Literal["pending", "approved", "refused", "used", "expired"]

Content = TypeVar("Content", covariant=True)


@dataclass(frozen=True)
class Span:
    """Counts UTF-16 units, not Python's characters, in the content or in its compact JSON form."""

    start: int
    end: int


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Literal["low", "medium", "high"]
    reason: str
    span: Span
    excerpt: str = field(repr=False)


@dataclass(frozen=True)
class FilterResult(Generic[Content]):
    content: Content | str
    """What the model should see, in the shape that was given, or a notice if it is `withheld`."""
    flagged: bool
    """There is a finding of medium or high severity."""
    altered: bool
    """Text that a reader would see was removed or changed."""
    findings: tuple[Finding, ...]

    @property
    def withheld(self) -> bool:
        """The content could not be inspected, and a notice replaces it."""
        return self.altered and any(f.rule in ("inform.error", "inform.too-large") for f in self.findings)


@dataclass(frozen=True)
class Evidence:
    """Where a value in a held call came from."""

    source: str
    argument: str | None = None
    value: str | None = field(default=None, repr=False)
    tool: str | None = None
    call_id: str | None = None
    span: Span | None = None
    excerpt: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Approval:
    """The approval that an `ask` requests: `mantlet approvals approve ID`."""

    id: str
    state: ApprovalState
    expires_at: float
    """Seconds since 1970, as from `time.time()`."""


@dataclass(frozen=True)
class Objection:
    """One reason against a call."""

    rule: str
    reason: str


@dataclass(frozen=True)
class Call:
    """A tool call that a framework's adapter has checked."""

    id: str
    tool: str
    args: Any = field(repr=False)


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    layer: str
    rule: str
    reason: str
    """Why the call was held, or what allowed it."""
    tier: str
    evidence: tuple[Evidence, ...] = ()
    remedy: str | None = None
    shadow_verdict: Verdict | None = None
    approval: Approval | None = None
    objections: tuple[Objection, ...] = ()
    """Every reason against the call, most severe first. Empty when it is allowed."""
    consequence: Consequence | None = None
    """`None` if the server did not say."""
    policy_digest: str | None = None
    """Identifies the policy that made the decision."""

    @property
    def allowed(self) -> bool:
        return self.verdict == "allow"

    def __bool__(self) -> bool:
        # Without this, `if session.check_action(...)` would run every call.
        return self.allowed


@dataclass(frozen=True)
class RegisteredTool:
    """A definition as the model should see it, with any injection cut."""

    name: str
    description: str | None
    input_schema: Any
    tier: str
    findings: tuple[Finding, ...]
    changed: bool
    """It differs from the definition that the session first saw, so its calls are denied."""


@dataclass(frozen=True)
class Status:
    mode: Mode
    tainted: bool
    degradation: int
    minimum_tier: int
    drifting: bool
