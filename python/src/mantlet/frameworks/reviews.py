"""Follows a call from its check, through a person's answer, to the moment when it runs."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..errors import HELD_NOTICE, GuardError
from ..results import ApprovalState, Call, Decision
from ..session import failed, log
from .conversation import Conversation
from .record import Json

REFUSED = "A person refused it."
ALREADY_RAN = "Its approval has been used, and it runs only once."
WITHDRAWN = "It was already answered in another way, so its approval was withdrawn."
EXPIRED = "Its approval has expired."
# By the server's code for an answer that comes too late.
TOO_LATE = {"approval_used": ALREADY_RAN, "approval_refused": REFUSED, "approval_withdrawn": WITHDRAWN}
UNKNOWN_APPROVAL = (
    "This server has no record of the approval, so the call may already have run or been refused. "
    "Give all processes one server, or one state folder."
)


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
        if isinstance(error, GuardError) and error.code in TOO_LATE:
            raise
        decision = failed(error)
    try:
        if conversation.settings.on_decision:
            conversation.settings.on_decision(call, decision)
    except Exception as error:
        return failed(f"on_decision raised {type(error).__name__}.")
    return decision


def _too_late(review: Review, error: GuardError) -> Review:
    return review.held(TOO_LATE.get(error.code or "") or failed(error).reason)


def check(conversation: Conversation, call: Call, siblings: Iterable[Review] = ()) -> Review:
    """`siblings` are the earlier calls of its reply."""
    decision = _decide(conversation, call)
    review = Review("allowed", call.id, call.tool, call.args)
    if decision.allowed:
        return review
    approval = decision.approval
    if approval and approval.state == "refused":
        return review.held(REFUSED)
    if approval is None:
        return review.held(decision.reason)
    # Equal calls share an approval, so rejecting the copy would withdraw that of the first.
    if any(each.approval_id == approval.id for each in siblings):
        return review.held("It repeats another call of the same reply.")
    objections = [{"rule": each.rule, "reason": each.reason} for each in decision.objections]
    asking = replace(review, state="asking", reason=decision.reason, rule=decision.rule)
    asking = replace(asking, objections=objections, approval_id=approval.id)
    return give_up(conversation, asking) if conversation.settings.on_ask == "hold" else asking


def approval_state(conversation: Conversation, review: Review) -> ApprovalState | None:
    """`None` if it was asked at a server with another store, or has been deleted."""
    try:
        return conversation.session._approval_state(review.approval_id or "")
    except GuardError as error:
        if error.code != "approval_not_found":
            raise
        return None


def _ask_again(conversation: Conversation, review: Review) -> Review:
    log.warning("%s The call is checked again.", UNKNOWN_APPROVAL)
    return check(conversation, review.call)


def refresh(conversation: Conversation, review: Review) -> Review:
    """Looks for an operator's answer. A request that has expired is made again."""
    match approval_state(conversation, review):
        case "approved":
            return replace(review, state="approved")
        case "refused":
            return review.held(REFUSED)
        case "used":
            return review.held(ALREADY_RAN)
        case "expired":
            return check(conversation, review.call)
        case None:
            return _ask_again(conversation, review)
    return review


def approve(conversation: Conversation, review: Review) -> Review:
    """Applies the application's own yes, which counts only if the application may approve."""
    if conversation.settings.on_ask == "request" and approval_state(conversation, review):
        return replace(review, state="approved", is_own_answer=True)
    return refresh(conversation, review)


def reject(conversation: Conversation, review: Review, message: str | None = None) -> Review:
    return give_up(conversation, review).held(f"{REFUSED} {message or ''}".strip())


def edit(conversation: Conversation, review: Review, args: object) -> Review:
    """An edit approves the new call, unless a rule objects to it that the person has not seen."""
    if args == review.args:
        return approve(conversation, review)
    try:
        # Only one answer can withdraw it, so two resumes cannot each run an edit.
        conversation.session._withdraw(review.approval_id or "")
    except GuardError as error:
        if error.code == "approval_not_found":
            return _ask_again(conversation, replace(review, args=args))
        return _too_late(review, error)
    edited = check(conversation, replace(review.call, args=args))
    seen = {each["rule"] for each in review.objections}
    is_covered = edited.state == "asking" and all(each["rule"] in seen for each in edited.objections)
    return approve(conversation, edited) if is_covered else edited


def admit(conversation: Conversation, review: Review) -> Review:
    """Returns it as allowed or held. An approval is spent only here, just before its call runs."""
    if review.state != "approved":
        return review if review.state == "allowed" else review.held(review.reason)
    try:
        if not review.is_own_answer and approval_state(conversation, review) in ("expired", None):
            return review.held(EXPIRED)
        decision = _decide(conversation, review.call, review.approval_id)
    except GuardError as error:
        return _too_late(review, error)
    if decision.allowed:
        return replace(review, state="allowed")
    is_refused = decision.approval is not None and decision.approval.state == "refused"
    return review.held(REFUSED if is_refused else decision.reason)


def give_up(conversation: Conversation, review: Review) -> Review:
    """Holds a call that cannot wait for an answer."""
    with suppress(GuardError):  # It has already ended, or expires by itself.
        conversation.session._withdraw(review.approval_id or "")
    return review.held(review.reason)
