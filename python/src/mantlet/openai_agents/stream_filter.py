"""Removes leaking links from a run's events. The SDK sends them on before any hook has seen the reply."""

import inspect
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing
from typing import Any, cast
from weakref import WeakKeyDictionary

from agents import AgentToolStreamEvent, RawResponsesStreamEvent, RunResultStreaming, StreamEvent

from ..async_guard import in_thread
from ..frameworks.link_filter import MAY_BE_LINK, LinkFilter
from .agent_run import AgentRun, current_run

# Where an event has its whole texts.
MEMBERS = ("data", "response", "output", "item", "raw_item", "content", "part")


def _texts_in(node: Any) -> Iterator[Any]:
    if isinstance(node, list):
        for each in node:
            yield from _texts_in(each)
    elif getattr(node, "type", None) in ("output_text", "response.output_text.done"):
        yield node
    elif hasattr(node, "type") or hasattr(node, "output"):
        yield from _texts_in([getattr(node, name, None) for name in MEMBERS])


def _delta(like: Any, text: str) -> StreamEvent:
    return RawResponsesStreamEvent(
        like.model_copy(update={"delta": text, "logprobs": []} if text != like.delta else {})
    )


class _EventFilter:
    def __init__(self) -> None:
        self._parts: dict[object, tuple[LinkFilter, Any]] = {}
        """For each text that is being written, its filter and its last delta."""

    async def push(self, run: AgentRun, event: StreamEvent) -> AsyncIterator[StreamEvent]:
        data: Any = getattr(event, "data", None)
        if getattr(data, "type", None) == "response.output_text.delta":
            part, piece = (data.item_id, data.output_index, data.content_index), data.delta
            links = self._parts[part][0] if part in self._parts else LinkFilter(run.conversation.session)
            self._parts[part] = links, data
            if ready := await in_thread(links.push, piece) if links.may_check(piece) else links.push(piece):
                yield _delta(data, ready)
            return
        texts = list(_texts_in(event))
        while texts and self._parts:
            _, (links, like) = self._parts.popitem()
            if rest := await in_thread(links.end):
                yield _delta(like, rest)
        for each in texts:
            if MAY_BE_LINK.search(each.text):
                shown = await in_thread(run.conversation.session.check_output, each.text, is_part=True)
                each.text = shown.content
        yield event


def filter_stream(result: RunResultStreaming, run: AgentRun) -> None:
    stream_events = result.stream_events

    async def filtered() -> AsyncIterator[StreamEvent]:
        links = _EventFilter()
        async with aclosing(cast(AsyncGenerator[StreamEvent, None], stream_events())) as events:
            async for event in events:
                async for each in links.push(run, event):
                    yield each

    vars(result)["stream_events"] = filtered


class FilteredHandler:
    """Takes the place of the `on_stream` of an agent that runs as a tool."""

    def __init__(self, own: Callable[[AgentToolStreamEvent], Any]) -> None:
        self._own = own
        self._filters: WeakKeyDictionary[AgentRun, _EventFilter] = WeakKeyDictionary()

    async def __call__(self, payload: AgentToolStreamEvent) -> None:
        events = [payload["event"]]
        if run := current_run.get():
            links = self._filters.setdefault(run, _EventFilter())
            events = [each async for each in links.push(run, payload["event"])]
        for each in events:
            if inspect.isawaitable(result := self._own({**payload, "event": each})):
                await result
