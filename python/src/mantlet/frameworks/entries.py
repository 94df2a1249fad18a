"""A conversation in no framework's form, and the reader of content parts, which frameworks have in common."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from ..results import Source
from .record import digest

TEXT_TYPES = (None, "text", "input_text", "output_text")
MEDIA = re.compile("image|audio|video|screenshot")
FILE = re.compile("file|upload|document")


@dataclass
class Entry:
    kind: Literal["content", "call", "answer", "unseen"]
    value: Any = None
    """The content, the call's arguments, the answer, or why content is unseen."""
    source: Source = "tool"
    tool: str | None = None
    call_id: str | None = None
    message_id: str | None = None
    put: Callable[[Any], None] | None = None
    """Writes filtered content back into the copy that the model gets."""
    is_instructions: bool = False
    """It is the agent's own system prompt, and so not a summary that was put in that role."""
    is_read: bool = False
    """It is a result that this session filtered when the tool returned it."""

    @property
    def is_result(self) -> bool:
        return self.kind == "content" and self.source == "tool"


def _text_in(part: object) -> str | None:
    is_text = isinstance(part, Mapping) and part.get("type") in TEXT_TYPES
    text = part.get("text") if is_text and isinstance(part, Mapping) else part
    return text if isinstance(text, str) else None


def text_of(content: object) -> str:
    parts = content if isinstance(content, list) else [content]
    return "\n".join(text for text in map(_text_in, parts) if text is not None)


def with_text(content: Any, text: str) -> Any:
    """The content with `text` in its last text part, and without its other text parts."""
    if not isinstance(content, list):
        return text
    last = max((index for index, part in enumerate(content) if _text_in(part) is not None), default=None)
    if last is None:
        return [*content, {"type": "text", "text": text}]
    part = {**content[last], "text": text} if isinstance(content[last], Mapping) else text
    return [*(each for each in content[:last] if _text_in(each) is None), part, *content[last + 1 :]]


def _is_fetched(part: Mapping[str, Any]) -> bool:
    """Whether the provider fetches an attachment by its URL, or keeps it under an id."""
    return any(
        _is_fetched(value)
        if isinstance(value, Mapping)
        else isinstance(value, str) and name.endswith(("url", "file_id")) and not value.startswith("data:")
        for name, value in part.items()
    )


def content_entries(content: Any, origin: Entry, put: Callable[[Any], None]) -> Iterator[Entry]:
    """Reads text, a list of parts or other JSON. Only text has the authority of the `origin`."""
    if not isinstance(content, list):
        yield replace(origin, value=content, put=put)
        return
    parts = list(content)

    def put_text(text: str) -> None:
        parts[:] = with_text(parts, text)
        put(list(parts))

    def put_part(old: object) -> Callable[[Any], None]:
        def put_new(new: Any) -> None:
            parts[parts.index(old)] = new if isinstance(new, dict) else {"type": "text", "text": str(new)}
            put(list(parts))

        return put_new

    other = origin if origin.is_result else replace(origin, source="retrieved")
    for part in content:
        if _text_in(part) is not None:
            continue
        kind = str(part.get("type")) if isinstance(part, Mapping) else ""
        if not MEDIA.search(kind) and not FILE.search(kind):
            yield replace(other, value=part, put=put_part(part))
            continue
        # An inline image or sound only taints the session, or no agent could work from screenshots.
        yield replace(other, value=f"(an attachment, {digest(part)})")
        if _is_fetched(part) or not MEDIA.search(kind):
            yield Entry("unseen", "the conversation has a file that the guard cannot read")
    # The texts are read as one, so that an injection cannot hide by spanning two parts.
    if text_of(content) or origin.is_result:
        yield replace(origin, value=text_of(content), put=put_text)
