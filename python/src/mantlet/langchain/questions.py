"""Asks a person about held calls, in the form of LangChain's `HumanInTheLoopMiddleware`."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, cast

from langgraph.types import interrupt
from pydantic import BaseModel, Discriminator, Field, create_model

from ..frameworks import reviews
from ..frameworks.conversation import Conversation
from ..frameworks.record import Json
from ..frameworks.reviews import Review


class Approve(BaseModel):
    type: Literal["approve"]


class Reject(BaseModel):
    type: Literal["reject"]
    message: str | None = None


class EditedAction(BaseModel):
    name: str
    args: Json


class Edit(BaseModel):
    type: Literal["edit"]
    edited_action: EditedAction


def _action_request(review: Review) -> Json:
    reasons = " ".join(each["reason"] for each in review.objections)
    about = {"rule": review.rule, "reason": review.reason, "objections": review.objections}
    return {
        "name": review.tool,
        "args": review.args,
        "description": f"Mantlet held this call. {reasons}",
        "mantlet": {"approval_id": review.approval_id, "tool_call_id": review.id, **about},
    }


def ask(conversation: Conversation, asking: Sequence[Review]) -> list[Approve | Reject | Edit]:
    """Raises the interrupt, or returns its answers. LangGraph refuses one that is not valid."""
    may_approve = conversation.settings.on_ask == "request"
    answer: Any = Approve | Edit | Reject if may_approve else Approve | Reject
    count = Field(min_length=len(asking), max_length=len(asking))
    decision: Any = Annotated[answer, Discriminator("type")]
    schema = create_model("Answers", decisions=(list[decision], count))
    allowed = ["approve", "edit", "reject"] if may_approve else ["reject"]
    request = {
        "action_requests": [_action_request(each) for each in asking],
        "review_configs": [{"action_name": each.tool, "allowed_decisions": allowed} for each in asking],
    }
    return list(cast(Any, interrupt(request, response_schema=schema)).decisions)


def apply(conversation: Conversation, review: Review, answer: Approve | Reject | Edit) -> Review:
    if isinstance(answer, Approve):
        return reviews.approve(conversation, review)
    if isinstance(answer, Reject):
        return reviews.reject(conversation, review, answer.message)
    if answer.edited_action.name != review.tool:
        return reviews.reject(conversation, review, f"They want {answer.edited_action.name} in its place.")
    return reviews.edit(conversation, review, answer.edited_action.args)
