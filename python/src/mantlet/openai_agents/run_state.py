"""Keeps a guarded run in the SDK's `RunState`, and takes people's answers back out of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agents import (
    Agent,
    RunResult,
    RunResultStreaming,
    RunState,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
)
from agents.tool_guardrails import ToolInputGuardrailResult

from ..errors import GuardError
from ..frameworks import reviews
from ..frameworks.options import Settings
from ..frameworks.record import Json
from ..frameworks.reviews import Review
from ..results import Objection
from .agent_run import AgentRun
from .items import call_in, to_json

# Of all that a state stores, only a guardrail's result has room for data that the model never gets.
SAVED = "mantlet.run"


@dataclass(frozen=True)
class HeldCall:
    """An interruption that the guard asked for."""

    item: ToolApprovalItem
    """For `state.approve` and `state.reject`."""
    approval_id: str
    """What an operator answers: `mantlet approvals approve ID`."""
    rule: str
    reason: str
    objections: tuple[Objection, ...]


def save_with(result: RunResult | RunResultStreaming, run: AgentRun) -> None:
    to_state = result.to_state

    def to_guarded_state(*args: Any, **kwargs: Any) -> RunState[Any]:
        state, output = to_state(*args, **kwargs), ToolGuardrailFunctionOutput.allow(run.to_json())
        others = [each for each in state._tool_input_guardrail_results if each.guardrail.name != SAVED]
        saved = ToolInputGuardrailResult(ToolInputGuardrail(lambda _: output, SAVED), output)
        state._tool_input_guardrail_results = [*others, saved]
        return state

    vars(result)["to_state"] = to_guarded_state


def saved_in(state: RunState[Any]) -> Json | None:
    saved = (each for each in state._tool_input_guardrail_results if each.guardrail.name == SAVED)
    return next((each.output.output_info for each in saved), None)


def _waiting(root: AgentRun, state: RunState[Any]) -> Iterator[tuple[ToolApprovalItem, AgentRun, Review]]:
    taken: set[int] = set()
    for item in state.get_interruptions():
        call = call_in(to_json(item.raw_item))
        for run in root.with_sub_runs():
            if (review := run.review_of(call)) and review.state == "asking" and id(review) not in taken:
                taken.add(id(review))
                yield item, run, review
                break


def held_calls(run: RunResult | RunResultStreaming | RunState[Any]) -> list[HeldCall]:
    """Why each of the guard's interruptions was held, with the id of its approval."""
    state = run if isinstance(run, RunState) else run.to_state()
    return [
        HeldCall(
            item,
            each.approval_id or "",
            each.rule,
            each.reason,
            tuple(Objection(**it) for it in each.objections),
        )
        for item, _, each in _waiting(AgentRun(Settings(None), saved_in(state)), state)
    ]


def _owners(state: RunState[Any], item: ToolApprovalItem) -> Iterator[tuple[RunState[Any], ToolApprovalItem]]:
    """The runs that wait for an interruption, from this one down to the sub-agent's that made the call."""
    yield state, item
    if nested := state._find_nested_approval_state(item):
        yield from _owners(*nested)


def paused_agents(state: RunState[Any]) -> Iterator[Agent[Any]]:
    """The agents that go on when it is resumed. Any of them may be the target of an earlier hand-off."""
    states = [state, *(each for item in state.get_interruptions() for each, _ in _owners(state, item))]
    return (each._current_agent for each in states if each._current_agent)


def _answer_to(state: RunState[Any], item: ToolApprovalItem) -> tuple[bool | None, str | None]:
    """The application's own answer, and its message if it is a no."""
    *_, (state, item) = _owners(state, item)
    if state._context is None:
        return None, None
    call = item.tool_name or "", item.call_id or ""
    about: dict[str, Any] = {"tool_namespace": item.tool_namespace, "existing_pending": item}
    return state._context.get_approval_status(*call, **about), state._context.get_rejection_message(
        *call, **about
    )


def resume(root: AgentRun, state: RunState[Any]) -> None:
    """Rebuilds a session that was lost, and puts operators' answers into the state. Makes requests."""
    conversation = root.conversation
    if conversation.is_new:
        given = state._original_input
        items = [
            each.to_input_item() for each in state._generated_items if not isinstance(each, ToolApprovalItem)
        ]
        root.read(
            None, [*([{"role": "user", "content": given}] if isinstance(given, str) else given), *items]
        )
        if root.sub_runs:
            conversation.record_unseen("its earlier session was lost while a sub-agent was at work")
    for item, run, review in list(_waiting(root, state)):
        is_approved, message = _answer_to(state, item)
        if is_approved:
            if reviews.approval_state(conversation, review) is None:
                raise GuardError(f"{reviews.UNKNOWN_APPROVAL} To be asked again, resume with no answer.")
            continue
        now = (
            reviews.refresh(conversation, review)
            if is_approved is None
            else reviews.reject(conversation, review, message)
        )
        if now.state == "held":
            state.reject(item, rejection_message=now.notice)
        elif now.state != "asking" and review.id not in run.needs_own_approval:
            state.approve(item)
        run.reviews[review.id] = now
