"""Removes leaking links inside the model, from whose callbacks LangGraph streams a reply."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, TypeVar, cast

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk, ChatResult

from ..async_guard import in_thread
from ..frameworks.entries import text_of, with_text
from ..frameworks.link_filter import MAY_BE_LINK, LinkFilter
from ..session import Session
from .models import map_parts

Model = TypeVar("Model")


class _ChunkFilter:
    def __init__(self, session: Session) -> None:
        self.links = LinkFilter(session)
        self._last: AIMessageChunk | None = None
        """The last chunk with text, without anything but its id and the form of its content."""

    def push(self, chunk: ChatGenerationChunk) -> list[ChatGenerationChunk]:
        message = cast(AIMessageChunk, chunk.message)
        is_last = message.chunk_position == "last"
        if not (text := text_of(message.content)):
            return [*(self.end() if is_last or message.content or message.tool_call_chunks else ()), chunk]
        form: Any = ""
        if isinstance(message.content, list):
            block = next(each for each in reversed(message.content) if text_of([each]))
            form = [
                {key: block[key] for key in ("type", "text", "index") if key in block}
                if isinstance(block, dict)
                else ""
            ]
        form = with_text(form, "")
        before = self.end() if self._last and self._last.content != form else []
        self._last = AIMessageChunk(content=form, id=message.id)
        ready = self.links.push(text) + (self.links.end() if is_last else "")
        shown = message.model_copy(update={"content": with_text(message.content, ready)})
        return [*before, ChatGenerationChunk(message=shown, generation_info=chunk.generation_info)]

    def end(self) -> list[ChatGenerationChunk]:
        if not self._last or not (rest := self.links.end()):
            return []
        message = self._last.model_copy(update={"content": with_text(self._last.content, rest)})
        return [ChatGenerationChunk(message=message)]


def _without_links(session: Session, result: ChatResult) -> ChatResult:
    for each in result.generations:
        text = text_of(each.message.content)
        if MAY_BE_LINK.search(text) and (shown := session.check_output(text, is_part=True).content) != text:
            each.message.content, each.text = with_text(each.message.content, shown), shown
    return result


def with_link_filter(model: Model, session: Session) -> Model:
    """A copy for one step, in which every chat model is filtered."""
    filtered: Model = map_parts(
        model, lambda part: _filtered(part, session) if isinstance(part, BaseChatModel) else part
    )
    return filtered


def _filtered(chat: BaseChatModel, session: Session) -> BaseChatModel:
    def generate(*args: Any, run_manager: Any = None, **kwargs: Any) -> ChatResult:
        return _without_links(session, chat._generate(*args, **kwargs))

    async def agenerate(*args: Any, run_manager: Any = None, **kwargs: Any) -> ChatResult:
        return await in_thread(_without_links, session, await chat._agenerate(*args, **kwargs))

    # The models get no `run_manager`, through which they would report each token themselves.
    def stream(*args: Any, run_manager: Any = None, **kwargs: Any) -> Iterator[ChatGenerationChunk]:
        chunks = _ChunkFilter(session)
        for chunk in chat._stream(*args, **kwargs):
            yield from chunks.push(chunk)
        yield from chunks.end()

    async def astream(
        *args: Any, run_manager: Any = None, **kwargs: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        chunks = _ChunkFilter(session)
        async for chunk in chat._astream(*args, **kwargs):
            may_check = chunks.links.may_check(text_of(chunk.message.content))
            for each in await in_thread(chunks.push, chunk) if may_check else chunks.push(chunk):
                yield each
        for each in await in_thread(chunks.end):
            yield each

    copy = chat.model_copy()
    vars(copy).update(_generate=generate, _agenerate=agenerate, _stream=stream, _astream=astream)
    vars(copy).update(_stream_chat_model_events=None, _astream_chat_model_events=None)
    return copy
