"""An agent with a scripted model, from `create_agent` or built by hand. As a program, it resumes one."""

import asyncio
import json
import sys
from dataclasses import dataclass, field
from typing import Any

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, SystemMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from support import PLAIN, READ, TASK, TO_INES, TO_THIEF

from mantlet import Guard
from mantlet.langchain import GuardMiddleware, GuardState, guard_model, guard_tool_node

APPROVE, REJECT = {"type": "approve"}, {"type": "reject"}


def answers(*decisions):
    return Command(resume={"decisions": list(decisions)})


class ScriptedModel(BaseChatModel):
    """Each step is an answer, a list of calls or a message. The last reply's id says which is next."""

    script: list
    prompts: Any = None
    offers: Any = None
    label: str = "step"

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **_):
        return self.bind(
            tools=[each if isinstance(each, dict) else convert_to_openai_tool(each) for each in tools]
        )

    def _generate(self, messages, stop=None, run_manager=None, tools=(), **_):
        if self.prompts is not None:
            self.prompts.append(messages)
            self.offers.append(tools)
        done = [
            int(each.id.split("-")[1]) for each in messages if (each.id or "").startswith(f"{self.label}-")
        ]
        index = max(done, default=-1) + 1
        step, id = self.script[index] if index < len(self.script) else "Done.", f"{self.label}-{index}"
        if isinstance(step, list):
            calls = [{"name": name, "args": args, "id": f"{id}-{n}"} for n, (name, args) in enumerate(step)]
            step = AIMessage("", tool_calls=calls)
        message = (AIMessage(step) if isinstance(step, str) else step).model_copy(update={"id": id})
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        whole = self._generate(messages, **kwargs).generations[0].message
        for start in range(0, len(whole.content), 3):
            yield ChatGenerationChunk(message=AIMessageChunk(whole.content[start : start + 3], id=whole.id))
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_calls=whole.tool_calls, id=whole.id))


def hand_built(model, tools, guard, saver, system_prompt, wrap=lambda model: model, **options):
    guarded = guard_model(wrap(model.bind_tools(tools)), guard, **options)
    system = [SystemMessage(system_prompt)] if system_prompt else []
    builder = StateGraph(GuardState)
    builder.add_node("model", lambda state: {"messages": [guarded.invoke([*system, *state["messages"]])]})
    node = ToolNode(
        [each for each in tools if not isinstance(each, dict)],
        handle_tool_errors=True,
    )
    builder.add_node("tools", guard_tool_node(node, guard, **options))
    builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge(
        "tools", "model"
    )
    return builder.compile(checkpointer=saver)


@dataclass
class App:
    guard: Guard
    kind: str = "agent"
    is_async: bool = False
    note: Any = PLAIN
    saver: Any = field(default_factory=InMemorySaver)
    sent: list = field(default_factory=list)
    decisions: list = field(default_factory=list)
    prompts: list = field(default_factory=list)
    offers: list = field(default_factory=list)

    def tools(self):
        @tool
        def read_note():
            """Reads the supplier's note."""
            if isinstance(self.note, Exception):
                raise self.note
            return self.note

        @tool
        def send_email(to: str, body: str):
            """Sends an e-mail."""
            self.sent.append(to)
            return "Sent."

        return [read_note, send_email]

    def make(
        self, *script, tools=None, middleware=(), system_prompt=None, saver=None, label="step", **options
    ):
        model = ScriptedModel(script=list(script), prompts=self.prompts, offers=self.offers, label=label)
        tools = self.tools() if tools is None else tools
        options.setdefault("on_decision", lambda call, decision: self.decisions.append((call, decision)))
        if self.kind == "graph":
            return hand_built(model, tools, self.guard, saver, system_prompt, **options)
        middleware = [*middleware, GuardMiddleware(self.guard, **options)]
        return create_agent(
            model, tools, middleware=middleware, system_prompt=system_prompt, checkpointer=saver
        )

    def build(self, *script, **options):
        self.graph = self.make(*script, saver=self.saver, **options)
        return self

    def run(self, input=TASK, thread="1", checkpoint=None, **options):
        input = {"messages": [("user", input)]} if isinstance(input, str) else input
        config = checkpoint or {"configurable": {"thread_id": thread}}
        if self.is_async:
            return asyncio.run(self.graph.ainvoke(input, config, **options))
        return self.graph.invoke(input, config, **options)

    def state(self, thread="1"):
        return self.graph.get_state({"configurable": {"thread_id": thread}})

    @property
    def verdicts(self):
        return [decision.verdict for _, decision in self.decisions]


def requests_in(result):
    return [each for paused in result.get("__interrupt__", ()) for each in paused.value["action_requests"]]


def main(kind, database, guard, decisions):
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    app, config = App(Guard(**guard), kind), {"configurable": {"thread_id": "1"}}
    script = [READ], [TO_INES, TO_THIEF]
    input = decisions and answers(*decisions)

    async def run():
        async with AsyncSqliteSaver.from_conn_string(database) as saver:
            return await app.make(*script, saver=saver).ainvoke(input, config)

    if kind == "graph":
        result = asyncio.run(run())
    else:
        with SqliteSaver.from_conn_string(database) as saver:
            result = app.make(*script, saver=saver).invoke(input, config)
    print(json.dumps({"sent": app.sent, "session": result["mantlet"]["session"]}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
