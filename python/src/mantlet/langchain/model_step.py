"""The guard's work before and after one request to a model."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from ..frameworks.conversation import Conversation
from ..frameworks.entries import text_of, with_text
from ..frameworks.options import Settings
from ..frameworks.provider_tools import unseen_in_settings, unseen_in_tool_types
from ..frameworks.record import Json, digest
from .messages import Messages, provider_entries
from .state import node_path, thread_id
from .tool_definitions import definitions_of, provider_type_of


class ModelStep:
    """Reads the request. `messages` is then what the model may see, and `cuts` has the tools that changed."""

    def __init__(
        self,
        settings: Settings,
        record: Json | None,
        messages: Sequence[BaseMessage],
        tools: Sequence[Any],
        model_settings: Sequence[Mapping[str, object]],
        *,
        has_instructions: bool | None = None,
    ) -> None:
        conversation = self.conversation = Conversation(settings, record, thread_id())
        self._definitions = definitions_of(tools)
        self.cuts = conversation.offer_tools(node_path(), self._definitions)
        if has_instructions is None:
            # A node's first system prompt is its own. A later one may be a summary.
            node, known = digest(node_path()), conversation.record.nodes
            has_instructions = node not in known and messages[0].type == "system"
            conversation.record.nodes = list(dict.fromkeys([*known, node]))
        read = Messages(conversation, messages, has_instructions=has_instructions)
        conversation.read(read.entries)
        self.messages = read.shown
        types = filter(None, map(provider_type_of, tools))
        for each in (*unseen_in_tool_types(types), *chain(*map(unseen_in_settings, model_settings))):
            conversation.record_unseen(each.value)

    def check_reply(self, reply: AIMessage) -> AIMessage:
        # The model read these before it made the calls in the same reply.
        for each in provider_entries(reply):
            if each.kind == "unseen":
                self.conversation.record_unseen(each.value)
        names = {call["name"] for call in reply.tool_calls}
        called = [each for each in self._definitions if each["name"] in names] if names else None
        text = text_of(reply.content)
        self.conversation.note_reply(called)
        shown = self.conversation.check_text(text)
        return (
            reply if shown == text else reply.model_copy(update={"content": with_text(reply.content, shown)})
        )
