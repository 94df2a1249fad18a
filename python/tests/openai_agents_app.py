"""An agent of the OpenAI Agents SDK with a scripted model. As a program, it resumes one."""

import asyncio
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from agents import Agent, Model, ModelResponse, RunState, Usage, function_tool
from openai.types import responses
from support import PLAIN, READ, TASK, TO_INES, TO_THIEF

from mantlet import Guard
from mantlet.openai_agents import guard_runner


def message(text):
    part = responses.ResponseOutputText(type="output_text", text=text, annotations=[])
    return responses.ResponseOutputMessage(
        id="m", type="message", role="assistant", status="completed", content=[part]
    )


class ScriptedModel(Model):
    """Each step is an answer or a list of calls and items. The ids in the input say which step is next."""

    def __init__(self, label, script, inputs, offers):
        self.label, self.script, self.inputs, self.offers = label, script, inputs, offers

    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        self.inputs.append(input)
        self.offers.append([getattr(each, "description", None) for each in tools])
        ids = [each.get("call_id") or each.get("id") or "" for each in input]
        index = (
            max((int(each.split("-")[1]) for each in ids if each.startswith(f"{self.label}-")), default=-1)
            + 1
        )
        step, id = self.script[index] if index < len(self.script) else "Done.", f"{self.label}-{index}"
        if isinstance(step, str):
            return ModelResponse([message(step).model_copy(update={"id": id})], Usage(), None)
        return ModelResponse([self.item(each, f"{id}-{n}") for n, each in enumerate(step)], Usage(), None)

    def item(self, step, id):
        if not isinstance(step, tuple):
            return step.model_copy(update={"call_id": id} if hasattr(step, "call_id") else {})
        return responses.ResponseFunctionToolCall(
            type="function_call", call_id=id, name=step[0], arguments=json.dumps(step[1])
        )

    async def stream_response(self, *args, **kwargs):
        output = (await self.get_response(*args, **kwargs)).output
        text = output[0].content[0].text if output[0].type == "message" else ""
        at = {"item_id": "m", "output_index": 0, "content_index": 0, "sequence_number": 0, "logprobs": []}
        for start in range(0, len(text), 3):
            yield responses.ResponseTextDeltaEvent(
                type="response.output_text.delta", delta=text[start : start + 3], **at
            )
        if text:
            yield responses.ResponseTextDoneEvent(type="response.output_text.done", text=text, **at)
        settings = {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
        response = responses.Response(
            id="r", created_at=0, model="scripted", object="response", output=output, **settings
        )
        yield responses.ResponseCompletedEvent(
            type="response.completed", response=response, sequence_number=0
        )


@dataclass
class App:
    guard: Guard
    way: str = "run"
    note: Any = PLAIN
    sent: list = field(default_factory=list)
    decisions: list = field(default_factory=list)
    inputs: list = field(default_factory=list)
    offers: list = field(default_factory=list)
    events: list = field(default_factory=list)
    options: dict = field(default_factory=dict)

    def tools(self, **options):
        @function_tool
        def read_note():
            """Reads the supplier's note."""
            if isinstance(self.note, Exception):
                raise self.note
            return self.note

        @function_tool(**options)
        def send_email(to: str, body: str):
            """Sends an e-mail."""
            self.sent.append(to)
            return "Sent."

        return [read_note, send_email]

    def make(self, *script, name="main", **options):
        model = ScriptedModel(name, script, self.inputs, self.offers)
        return Agent(name, model=model, **{"tools": self.tools(), **options})

    def build(self, *script, **options):
        self.agent = self.make(*script, **options)
        return self

    @property
    def runner(self):
        return guard_runner(self.guard, on_decision=lambda *each: self.decisions.append(each), **self.options)

    async def arun(self, input=TASK, **options):
        if self.way == "run":
            return await self.runner.run(self.agent, input, **options)
        result = self.runner.run_streamed(self.agent, input, **options)
        async for event in result.stream_events():
            self.events.append(
                repr(getattr(event, "data", None) or getattr(getattr(event, "item", None), "raw_item", ""))
            )
            self.events.append(event)
        return result

    def run(self, input=TASK, **options):
        if self.way == "run_sync":
            return self.runner.run_sync(self.agent, input, **options)
        return asyncio.run(self.arun(input, **options))

    def load(self, stored):
        """A result's state, or its stored text, as another request would load it."""
        text = stored if isinstance(stored, str) else stored.to_state().to_string()
        return asyncio.run(RunState.from_string(self.agent, text))

    def approve(self, stored, **options):
        state = self.load(stored)
        for each in state.get_interruptions():
            state.approve(each, **options)
        return self.run(state)

    @property
    def verdicts(self):
        return [decision.verdict for _, decision in self.decisions]


def main(file, guard):
    app = App(Guard(**guard)).build([READ], [TO_INES, TO_THIEF])
    app.run(app.load(Path(file).read_text()))
    print(json.dumps({"sent": app.sent}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
