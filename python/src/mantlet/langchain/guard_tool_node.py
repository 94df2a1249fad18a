import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from langchain_core.messages import ToolCall
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.runnables.config import get_executor_for_config
from langgraph.errors import GraphInterrupt
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send
from typing_extensions import Unpack

from ..async_guard import AsyncGuard, in_thread
from ..frameworks.conversation import key_of_call
from ..frameworks.options import Options, Settings
from ..frameworks.private_names import require_names
from ..frameworks.reviews import Review
from ..guard import Guard
from .messages import to_call
from .notes import Notes
from .state import KEY, read_state
from .tool_definitions import definitions_of
from .tool_results import ToolResult
from .tool_step import ToolStep

SCRATCHPAD = "__pregel_scratchpad"
MAX_SUBGRAPHS_IN_A_CALL = 1000


class _NodeRun:
    """One run of the node. Each call goes to the `ToolNode` alone, so that none is run twice."""

    def __init__(self, settings: Settings, node: ToolNode, notes: Notes, input: Any, config: RunnableConfig):
        self._key, self._config = node._messages_key, config
        self._state = node._extract_state(input, config)
        self.calls = node._parse_input(input)[0]
        step = self._step = ToolStep(settings, notes, read_state(KEY), read_state(self._key))
        require_names("langgraph", config["configurable"], SCRATCHPAD)
        require_names(
            "langgraph", config["configurable"][SCRATCHPAD], "subgraph_counter", "interrupt_counter"
        )
        # The model may have been offered them in another form, which the session has pinned.
        unknown = [
            tool for name, tool in node.tools_by_name.items() if name not in step.conversation.record.tools
        ]
        step.conversation.offer_tools("", definitions_of(unknown))
        step.read_messages()
        step.review(self.calls)
        self._outputs: dict[str, Any] = notes.data.setdefault("outputs", {})
        self._errors: list[Exception] = []
        self.waiting = [each for each in enumerate(self.calls) if _key_of(each[1]) not in self._outputs]

    def admit(self, call: ToolCall) -> tuple[ToolResult, Review] | None:
        """Returns nothing if the call is held."""
        review = self._step.admit(call)
        result = ToolResult(self._step, call, review, self._key)
        if review.state == "allowed":
            return result, review
        self._outputs[_key_of(call)] = {self._key: [result.held()]}
        return None

    @contextmanager
    def running(self, index: int, call: ToolCall, review: Review) -> Iterator[tuple[Any, RunnableConfig]]:
        """Gives the `ToolNode`'s input and config. An error waits until the other calls have finished."""
        shared, answers = self._config["configurable"][SCRATCHPAD], count()

        def count_interrupt() -> int:
            next(answers)
            return int(shared.interrupt_counter())

        # LangGraph numbers subgraphs as they start, and on a resume each must find its own checkpoint.
        subgraphs = count(index * MAX_SUBGRAPHS_IN_A_CALL)
        own = replace(shared, subgraph_counter=subgraphs.__next__, interrupt_counter=count_interrupt)
        config: RunnableConfig = {
            **self._config,
            "configurable": {**self._config["configurable"], SCRATCHPAD: own},
        }
        tool_call = {**call, "args": review.args}
        try:
            with self._step.running(call, review):
                yield (
                    {"__type": "tool_call_with_context", "tool_call": tool_call, "state": self._state},
                    config,
                )
        except Exception as error:
            self._errors.append(error)
        else:
            self._step.note_answers(next(answers))

    def finish(self, call: ToolCall, result: ToolResult, output: Any) -> None:
        self._outputs[_key_of(call)] = result.filter(output)

    def update(self) -> Any:
        if self._errors:
            paused = [
                each for error in self._errors if isinstance(error, GraphInterrupt) for each in error.args[0]
            ]
            failed = (error for error in self._errors if not isinstance(error, GraphInterrupt))
            raise next(failed, GraphInterrupt(paused))
        record = {KEY: self._step.conversation.record.to_json()}
        outputs = [self._outputs[_key_of(each)] for each in self.calls]
        if all(isinstance(each, dict) for each in outputs):
            return {self._key: [message for each in outputs for message in each[self._key]], **record}
        updates = [update for each in outputs for update in (each if isinstance(each, list) else [each])]
        return [record, *_with_one_hand_off(updates)]


def _key_of(call: ToolCall) -> str:
    return key_of_call(to_call(call))


def _with_one_hand_off(updates: Sequence[Any]) -> list[Any]:
    """As in `ToolNode`: the first command for the parent ends the node, so it needs every `Send`."""

    def is_hand_off(each: Any) -> bool:
        is_for_parent = isinstance(each, Command) and each.graph == Command.PARENT
        return is_for_parent and isinstance(each.goto, list) and all(isinstance(to, Send) for to in each.goto)

    sends = [send for each in updates if is_hand_off(each) for send in each.goto]
    others = [each for each in updates if not is_hand_off(each)]
    return [*others, Command(graph=Command.PARENT, goto=sends)] if sends else list(updates)


def guard_tool_node(
    node: ToolNode, guard: Guard | AsyncGuard | None = None, **options: Unpack[Options]
) -> Runnable[Any, Any]:
    """Guards the tools of your own graph: `builder.add_node("tools", guard_tool_node(ToolNode(tools)))`.

    The graph's state must be `GuardState`, or a subclass of it.
    """
    settings = Settings(guard, **options)
    if not isinstance(node, ToolNode):
        raise TypeError(f"guard_tool_node takes a ToolNode, not {type(node).__name__}. Pass ToolNode(tools).")
    require_names("langgraph", node, "_messages_key", "_extract_state", "_parse_input")

    def invoke(input: Any, config: RunnableConfig) -> Any:
        def run_call(index: int, call: ToolCall) -> None:
            if admitted := run.admit(call):
                with run.running(index, call, admitted[1]) as arguments:
                    run.finish(call, admitted[0], node.invoke(*arguments))

        with Notes().kept() as notes:
            run = _NodeRun(settings, node, notes, input, config)
            with get_executor_for_config(config) as threads:
                list(threads.map(lambda each: run_call(*each), run.waiting))
            return run.update()

    async def ainvoke(input: Any, config: RunnableConfig) -> Any:
        async def run_call(index: int, call: ToolCall) -> None:
            if admitted := await in_thread(run.admit, call):
                with run.running(index, call, admitted[1]) as arguments:
                    await in_thread(run.finish, call, admitted[0], await node.ainvoke(*arguments))

        async with Notes().akept() as notes:
            run = await in_thread(_NodeRun, settings, node, notes, input, config)
            await asyncio.gather(*(run_call(*each) for each in run.waiting))
            return run.update()

    return RunnableLambda(invoke, ainvoke, name=node.name)
