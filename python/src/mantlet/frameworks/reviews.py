"""Follows a call from its check, through a person's answer, to the moment when it runs."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..errors import HELD_NOTICE, GuardError
from ..results import ApprovalState, Call, Decision
from ..session import failed
from .conversation import Conversation
from .record import Json

REFUSED = "A person refused it."
ALREADY_RAN = "Its approval has been used, and it runs only once."


@dataclass(frozen=True)
class Review:
    """Where one call stands. Users' checkpoints hold it, so its field names must stay."""

    state: Literal["allowed", "asking", "approved", "held"]
    id: str
    tool: str
    args: Any
    reason: str = ""
    rule: str = ""
    objections: list[Json] = field(default_factory=list)
    approval_id: str | None = None
    is_own_answer: bool = False
    """The application approved it, and so the server does not know yet."""

    @property
    def call(self) -> Call:
        return Call(self.id, self.tool, self.args)

    @property
    def notice(self) -> str:
        """What the model reads in place of the result."""
        return f"{HELD_NOTICE} Why: {self.reason}"

    def held(self, reason: str) -> "Review":
        return replace(self, state="held", reason=reason)


def _decide(conversation: Conversation, call: Call, approved: str | None = None) -> Decision:
    try:
        decision = conversation.session._check(call.tool, call.args, call.id or None, approved=approved)
    except Exception as error:
        decision = failed(error)
    try:
        if conversation.settings.on_decision:
            conversation.settings.on_decision(call, decision)
    except Exception as error:
        return failed(f"on_decision raised {type(error).__name__}.")
    return decision


def check(conversation: Conversation, call: Call) -> Review:
    decision = _decide(conversation, call)
    review = Review("allowed", call.id, call.tool, call.args)
    if decision.allowed:
        return review
    approval = decision.approval
    if approval and approval.state == "refused":
        return review.held(REFUSED)
    if approval is None:
        return review.held(decision.reason)
    objections = [{"rule": each.rule, "reason": each.reason} for each in decision.objections]
    asking = replace(review, state="asking", reason=decision.reason, rule=decision.rule)
    asking = replace(asking, objections=objections, approval_id=approval.id)
    return give_up(conversation, asking) if conversation.settings.on_ask == "hold" else asking


def _approval_state(conversation: Conversation, review: Review) -> ApprovalState:
    try:
        return conversation.session._approval_state(review.approval_id or "")
    except GuardError as error:
        if error.code != "approval_not_found":
            raise
        return "expired"  # It was asked in a session that has been lost.


def refresh(conversation: Conversation, review: Review) -> Review:
    """Looks for an operator's answer. A request that has expired is made again."""
    match _approval_state(conversation, review):
        case "approved":
            return replace(review, state="approved")
        case "refused":
            return review.held(REFUSED)
        case "used":
            return review.held(ALREADY_RAN)
        case "expired":
            return check(conversation, review.call)
    return review


def approve(conversation: Conversation, review: Review) -> Review:
    """Applies the application's own yes, which counts only if the application may approve."""
    if conversation.settings.on_ask == "request":
        return replace(review, state="approved", is_own_answer=True)
    return refresh(conversation, review)


def reject(conversation: Conversation, review: Review, message: str | None = None) -> Review:
    conversation.session._withdraw(review.approval_id or "")
    return review.held(f"{REFUSED} {message or ''}".strip())


def edit(conversation: Conversation, review: Review, args: object) -> Review:
    """An edit approves the new call, unless a rule objects to it that the person has not seen."""
    if args == review.args:
        return approve(conversation, review)
    if _approval_state(conversation, review) == "refused":
        return review.held(REFUSED)
    conversation.session._withdraw(review.approval_id or "")
    edited = check(conversation, replace(review.call, args=args))
    seen = {each["rule"] for each in review.objections}
    is_covered = edited.state == "asking" and all(each["rule"] in seen for each in edited.objections)
    return approve(conversation, edited) if is_covered else edited


def admit(conversation: Conversation, review: Review) -> Review:
    """Returns it as allowed or held. An approval is spent only here, just before its call runs."""
    if review.state != "approved":
        return review if review.state == "allowed" else review.held(review.reason)
    try:
        if _approval_state(conversation, review) == "used":
            return review.held(ALREADY_RAN)
        decision = _decide(conversation, review.call, review.approval_id if review.is_own_answer else None)
        if decision.allowed and decision.rule != "approved":
            # No rule objects any more. That may be because another process has just run the call.
            if _approval_state(conversation, review) == "used":
                return review.held(ALREADY_RAN)
            conversation.session._withdraw(review.approval_id or "")
    except GuardError as error:
        decision = failed(error)
    if decision.allowed:
        return replace(review, state="allowed")
    is_refused = decision.approval is not None and decision.approval.state == "refused"
    return review.held(REFUSED if is_refused else decision.reason)


def give_up(conversation: Conversation, review: Review) -> Review:
    """Holds a call that cannot wait for an answer."""
    conversation.session._withdraw(review.approval_id or "")
    return review.held(review.reason)
