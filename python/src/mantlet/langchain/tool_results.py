"""Filters what a tool returns, before it enters the graph's state."""

import json
from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage, ToolCall, ToolMessage, convert_to_messages
from langgraph.types import Command, Send

from ..frameworks.conversation import EDIT_NOTICE
from ..frameworks.entries import Entry, content_entries, text_of, with_text
from ..frameworks.reviews import Review
from .state import KEY
from .tool_step import ToolStep


class ToolResult:
    def __init__(
        self, step: ToolStep, call: ToolCall, review: Review, messages_key: str = "messages"
    ) -> None:
        self._conversation, self._review, self._key = step.conversation, review, messages_key
        self._is_edited = review.args != call["args"]
        self._earlier = step.messages

    def held(self) -> ToolMessage:
        review = self._review
        return self._sealed(
            ToolMessage(review.notice, tool_call_id=review.id, name=review.tool, status="error")
        )

    def filter(self, output: Any) -> Any:
        """Takes a message, a command, a state update, or a list of these."""
        if isinstance(output, list):
            return [self.filter(each) for each in output]
        if isinstance(output, BaseMessage):
            return self._filter_message(output)
        if isinstance(output, Send):
            return Send(output.node, self._with_record(self.filter(output.arg)))
        if isinstance(output, Command):
            update = self.filter(output.update)
            if output.graph is not None:
                update = self._with_record({} if update is None else update)
            return replace(output, update=update, goto=self.filter(output.goto))
        if isinstance(output, dict) and isinstance(output.get(self._key), list):
            return {**output, self._key: self.filter(convert_to_messages(output[self._key]))}
        return output

    def _with_record(self, state: Any) -> Any:
        """A hand-off leaves this graph, so it takes the session along."""
        return {**state, KEY: self._conversation.record.to_json()} if isinstance(state, dict) else state

    def _filter_message(self, message: BaseMessage) -> BaseMessage:
        if message.type == "remove" or message in self._earlier:
            return message
        if not isinstance(message, ToolMessage):
            # A tool wrote it, whatever its role says.
            return message.model_copy(
                update={"additional_kwargs": {"lc_source": KEY, **message.additional_kwargs}}
            )
        if message.tool_call_id != self._review.id or self._is_sealed(message):
            return message
        shown = message.model_copy()
        origin = Entry("content", tool=self._review.tool, call_id=self._review.id)
        self._conversation.filter_result(
            content_entries(message.content, origin, lambda content: setattr(shown, "content", content))
        )
        if self._is_edited:
            notice = f"{EDIT_NOTICE} {json.dumps(self._review.args, default=str)}"
            shown.content = with_text(shown.content, f"{notice}\n{text_of(shown.content)}")
        return self._sealed(shown)

    def _is_sealed(self, message: ToolMessage) -> bool:
        return message.response_metadata.get(KEY) == self._conversation.seal(
            message.tool_call_id, message.content
        )

    def _sealed(self, message: ToolMessage) -> ToolMessage:
        seal = self._conversation.seal(message.tool_call_id, message.content)
        message.response_metadata = {**message.response_metadata, KEY: seal}
        return message
