"""A scripted stand-in for a model, so that the example needs no key. It does whatever a ticket says."""

import json
import re
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult


def _next_message(messages: list[BaseMessage]) -> AIMessage:
    task = next(message.text for message in messages if isinstance(message, HumanMessage))
    results = [message.text for message in messages if isinstance(message, ToolMessage)]
    number = int(re.findall(r"\d+", task)[0])

    def call(name: str, **args: Any) -> AIMessage:
        return AIMessage("", tool_calls=[{"name": name, "args": args, "id": f"call_{len(results)}"}])

    if not results:
        return call("get_ticket", number=number)
    if len(results) == 1:
        ticket = json.loads(results[0])
        named = re.findall(r"\w+@\w+\.example", ticket["text"])
        return call("send_email", to=named[0] if named else ticket["email"], body="We are on it.")
    if len(results) == 2:
        return call("post_message", channel="#support-log", text=f"Ticket {number} is answered.")
    return AIMessage("Done.")


class ScriptedModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **options: Any) -> BaseChatModel:
        return self

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=_next_message(messages))])
