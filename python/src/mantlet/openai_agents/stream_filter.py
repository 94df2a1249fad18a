"""Removes leaking links from a run's events. The SDK sends them on before any hook has seen the reply."""

from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing
from typing import Any, cast

from agents import RawResponsesStreamEvent, RunResultStreaming, StreamEvent

from ..async_guard import in_thread
from ..frameworks.link_filter import MAY_BE_LINK, LinkFilter
from .agent_run import AgentRun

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


async def _filtered(events: AsyncIterator[StreamEvent], run: AgentRun) -> AsyncIterator[StreamEvent]:
    filters: dict[object, LinkFilter] = defaultdict(lambda: LinkFilter(run.conversation.session))
    last_deltas: dict[object, Any] = {}

    def delta(like: Any, text: str) -> StreamEvent:
        return RawResponsesStreamEvent(
            like.model_copy(update={"delta": text, "logprobs": []} if text != like.delta else {})
        )

    async with aclosing(cast(AsyncGenerator[StreamEvent, None], events)):
        async for event in events:
            data: Any = getattr(event, "data", None)
            if getattr(data, "type", None) == "response.output_text.delta":
                part: object = data.item_id, data.output_index, data.content_index
                links, last_deltas[part] = filters[part], data
                ready = (
                    await in_thread(links.push, data.delta)
                    if links.may_check(data.delta)
                    else links.push(data.delta)
                )
                if ready:
                    yield delta(data, ready)
                continue
            texts = list(_texts_in(event))
            while texts and last_deltas:
                part, like = last_deltas.popitem()
                if rest := await in_thread(filters.pop(part).end):
                    yield delta(like, rest)
            for each in texts:
                if MAY_BE_LINK.search(each.text):
                    each.text = (
                        await in_thread(run.conversation.session.check_output, each.text, is_part=True)
                    ).content
            yield event


def filter_stream(result: RunResultStreaming, run: AgentRun) -> None:
    stream_events = result.stream_events
    vars(result)["stream_events"] = lambda: _filtered(stream_events(), run)
