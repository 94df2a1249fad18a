"""Reads the items of OpenAI's Responses format, which the SDK uses for every model."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from agents.handoffs import get_conversation_history_wrappers

from ..frameworks.entries import Entry, content_entries, text_of
from ..frameworks.record import Json
from ..results import Call, Source

ROLES: dict[object, Source] = {"user": "user", "system": "system", "developer": "system"}
LOCAL_CALLS = ("function", "custom_tool", "computer", "local_shell", "shell", "apply_patch")
# A search among the request's own tools, or a generated image, brings in nothing.
HARMLESS = (
    "reasoning",
    "tool_search_call",
    "tool_search_output",
    "image_generation_call",
    "configuration_update",
)


def to_json(item: Any) -> Json:
    return dict(item) if isinstance(item, Mapping) else dict(item.model_dump(exclude_none=True))


def call_in(item: Json) -> Call | None:
    """The call in an item that the application runs."""
    kind = str(item.get("type")).removesuffix("_call")
    if kind not in LOCAL_CALLS or (item.get("environment") or {}).get("type", "local") != "local":
        return None
    id = item.get("call_id") or item.get("id") or ""
    if kind == "function":
        args = item.get("arguments") or "{}"
        with suppress(ValueError, RecursionError):
            args = json.loads(args)
        return Call(id, item["name"], args)
    if kind == "custom_tool":
        return Call(id, item["name"], {"input": item.get("input")})
    if operation := item.get("operation"):
        # Its type, such as delete_file, says more about the risk than the tool's name does.
        return Call(id, f"{kind}.{operation.get('type')}", operation)
    action = item.get("action") or item.get("actions") or item.get("operations")
    return Call(
        id,
        kind,
        {name: value for name, value in action.items() if value is not None}
        if isinstance(action, dict)
        else action,
    )


def is_message(item: Json) -> bool:
    return item.get("type") in (None, "message")


def _is_result(item: Json) -> bool:
    return str(item.get("type")).removesuffix("_call_output") in LOCAL_CALLS


def _is_models(item: Json) -> bool:
    return item.get("role") == "assistant" or item.get("type") == "reasoning" or call_in(item) is not None


def provider_entries(item: Json) -> Iterator[Entry]:
    """What an item shows the model to have read at the provider, which is never all of it."""
    if is_message(item):
        parts = item.get("content")
        if isinstance(parts, list) and any(
            isinstance(each, dict) and each.get("annotations") for each in parts
        ):
            yield Entry("unseen", "a reply cites a source")
    elif item["type"] not in HARMLESS and not _is_result(item) and call_in(item) is None:
        yield Entry("content", item, "retrieved")
        yield Entry("unseen", f"the conversation has an item that the provider made ({item['type']:.80})")


class Items:
    """The entries of a model's input, and in `shown` the copy that the model gets."""

    def __init__(self, items: Sequence[Any], tools: Mapping[str, str]) -> None:
        """`tools` names the tools of earlier calls, by id, for history that the provider keeps."""
        self.shown = list(items)
        self.entries: list[Entry] = []
        self._tools = dict(tools)
        # Consecutive items from the model are one reply. If it makes a call, its text is not an answer.
        for _, group in groupby(enumerate(map(to_json, items)), lambda each: _is_models(each[1])):
            reply = list(group)
            has_call = any(call_in(item) for _, item in reply)
            for index, item in reply:
                self.entries += [*provider_entries(item), *self._read(index, item, has_call)]

    def _read(self, index: int, item: Json, has_call: bool) -> Iterator[Entry]:
        def put(key: str) -> Callable[[Any], None]:
            return lambda content: self.shown.__setitem__(index, {**item, key: content})

        if call := call_in(item):
            self._tools[call.id] = call.tool
            yield Entry("call", call.args, tool=call.tool, call_id=call.id)
        elif _is_result(item):
            id, output = item.get("call_id") or item.get("id") or "", item.get("output") or ""
            origin = Entry("content", tool=self._tools.get(id), call_id=id)
            if item["type"] == "shell_call_output":
                yield replace(origin, value=output, put=put("output"))
            else:
                is_screenshot = item["type"] == "computer_call_output"
                yield from content_entries([output] if is_screenshot else output, origin, put("output"))
        elif is_message(item) and (content := item.get("content")):
            if get_conversation_history_wrappers()[0] in text_of(content):
                source: Source | None = "history"  # A hand-off's summary.
            else:
                source = None if item.get("role") == "assistant" else ROLES.get(item.get("role"), "retrieved")
            entries = list(
                content_entries(content, Entry("content", source=source or "history"), put("content"))
            )
            if source:
                yield from entries
            elif not has_call and text_of(content).strip():
                yield replace(entries[-1], kind="answer")
