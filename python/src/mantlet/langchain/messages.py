"""Reads LangChain's messages."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolCall, ToolMessage

from ..frameworks.conversation import Conversation
from ..frameworks.entries import Entry, content_entries, text_of
from ..results import Call, Source
from .state import KEY

ROLES: dict[object, Source] = {"user": "user", "human": "user", "system": "system", "developer": "system"}
# Blocks that the model wrote itself. A provider's search among the request's own tools brings in nothing.
OWN_BLOCKS = {"text", "reasoning", "thinking", "redacted_thinking", "refusal", "image"}
CALL_BLOCKS = {"tool_call", "invalid_tool_call", "tool_use", "function_call", "custom_tool_call"}


def to_call(call: ToolCall) -> Call:
    return Call(call.get("id") or "", call["name"], call["args"])


def last_calls(messages: Sequence[BaseMessage]) -> list[ToolCall]:
    return next((each.tool_calls for each in reversed(messages) if isinstance(each, AIMessage)), [])


def provider_entries(message: AIMessage) -> Iterator[Entry]:
    """What the reply shows the model to have read at the provider, which is never all of it."""
    blocks: list[Any] = list(message.content_blocks)
    searches = {each.get("id") for each in blocks if "tool_search" in str(each.get("name"))}
    for block in blocks:
        block = block["value"] if block["type"] == "non_standard" else block
        kind = str(block.get("type"))
        if "tool_search" in kind or (block.get("tool_call_id") or block.get("id") or "") in searches:
            continue
        if kind not in OWN_BLOCKS | CALL_BLOCKS or block.get("annotations") or block.get("citations"):
            yield Entry("content", block, "retrieved")
            yield Entry("unseen", "the provider ran a tool, or cited a source")
    sources = ("citations", "grounding_metadata", "search_results", "tool_outputs")
    if any(message.additional_kwargs.get(name) or message.response_metadata.get(name) for name in sources):
        yield Entry("unseen", "the provider ran a tool, or cited a source")


def _source_of(message: BaseMessage, user_name: str | None) -> Source:
    if isinstance(message, HumanMessage) and message.name not in (None, user_name):
        return "agent"  # As a worker's result is often passed on.
    if message.additional_kwargs.get("lc_source"):
        return "agent"  # LangChain's mark on a summary or a notification.
    role = (
        message.type if isinstance(message, HumanMessage | SystemMessage) else getattr(message, "role", None)
    )
    return ROLES.get(role, "retrieved")


class Messages:
    """The entries of a list of messages, and in `shown` the copy that the model gets."""

    def __init__(
        self, conversation: Conversation, messages: Sequence[BaseMessage], *, has_instructions: bool = False
    ) -> None:
        self.shown: list[Any] = list(messages)
        self.entries: list[Entry] = []
        tools: dict[str | None, str] = {}
        names = [each.name for each in messages if isinstance(each, HumanMessage)]
        user_name = names[0] if names and all(names) else None
        for index, message in enumerate(messages):
            origin = Entry("content", message_id=message.id)
            if isinstance(message, AIMessage):
                tools.update({each["id"]: each["name"] for each in message.tool_calls})
                self.entries += self._reply_entries(message, origin, self._put(index))
                continue
            if isinstance(message, ToolMessage):
                id = message.tool_call_id
                is_read = message.response_metadata.get(KEY) == conversation.seal(id, message.content)
                origin = Entry("content", tool=tools.get(id, message.name), call_id=id, is_read=is_read)
            else:
                source = _source_of(message, user_name)
                origin = replace(origin, source=source, is_instructions=has_instructions and index == 0)
            self.entries += content_entries(message.content, origin, self._put(index))

    def _put(self, index: int) -> Callable[[Any], None]:
        def put(content: Any) -> None:
            self.shown[index] = self.shown[index].model_copy(update={"content": content})

        return put

    @staticmethod
    def _reply_entries(message: AIMessage, origin: Entry, put: Callable[[Any], None]) -> Iterator[Entry]:
        yield from provider_entries(message)
        for call in message.tool_calls:
            yield replace(origin, kind="call", value=call["args"], tool=call["name"], call_id=call["id"])
        if not message.tool_calls and text_of(message.content).strip():
            *_, text = content_entries(message.content, origin, put)
            is_from_tool = message.additional_kwargs.get("lc_source") == KEY
            yield replace(text, source="agent") if is_from_tool else replace(text, kind="answer")
