"""What a request lets the provider give the model without the guard seeing it."""

import re
from collections.abc import Iterable, Iterator, Mapping

from .entries import Entry

# The application runs these, or they bring in nothing, or the reply shows each use.
VISIBLE_TOOLS = re.compile(
    "function|custom|bash|text_editor|memory|computer|local_shell|apply_patch|tool_search|image_generation"
    "|web_search|web_fetch|file_search|code_interpreter|code_execution"
)
HIDDEN_CONTENT = (
    "previous_response_id conversation conversation_id prompt cached_content mcp_servers container plugins "
    "web_search_options search_parameters data_sources documents"
).split()


def unseen_in_tool_types(types: Iterable[str]) -> Iterator[Entry]:
    for each in types:
        if not VISIBLE_TOOLS.match(each):
            yield Entry("unseen", f"the provider runs a tool of its own ({each:.80})")


def unseen_in_settings(settings: Mapping[str, object]) -> Iterator[Entry]:
    for name, value in settings.items():
        if name in ("extra_body", "extra_args", "model_kwargs") and isinstance(value, Mapping):
            yield from unseen_in_settings(value)
        elif name in HIDDEN_CONTENT and (value or value == {}):
            yield Entry("unseen", f"the provider adds content of its own ({name})")
