"""Plays a transcript through an adapter. The model and the tools repeat what was recorded."""

import json
from collections import deque
from itertools import count

import agents
import langchain_app
import openai_agents_app
from langchain_core.messages import AIMessage, ToolMessage, convert_to_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from openai.types.responses import ResponseFunctionToolCall

from mantlet.langchain import GuardMiddleware
from mantlet.openai_agents import guard_runner

ADAPTERS = ["create_agent", "graph", "openai_agents"]


class Recording:
    def __init__(self, transcript):
        self.messages = deque(transcript["messages"])
        self.system = self.messages.popleft()["content"] if self.messages[0]["role"] == "system" else None
        given = [each["function"] for each in transcript.get("tools", ())]
        called = [call["function"]["name"] for each in self.messages for call in each.get("tool_calls") or ()]
        self.tools = {name: {"name": name} for name in called} | {each["name"]: each for each in given}
        self.results, self._ids = {}, (f"call_{number}" for number in count())

    def turns(self):
        """The messages that the application adds before each run."""
        while self.messages:
            added = [self.messages.popleft()]
            while self.messages and (added[-1]["role"] != "user" or self.messages[0]["role"] == "user"):
                added.append(self.messages.popleft())
            yield [{"role": each["role"], "content": each["content"] or ""} for each in added]

    def reply(self):
        """The model's next text and calls. It notes their results."""
        if not self.messages or self.messages[0]["role"] != "assistant":
            return "", []
        reply, results = self.messages.popleft(), {}
        while self.messages and self.messages[0]["role"] == "tool":
            result = self.messages.popleft()
            results[result["tool_call_id"]] = result["content"]
        calls = [(next(self._ids), each) for each in reply.get("tool_calls") or ()]
        self.results |= {id: results.get(each["id"]) or "" for id, each in calls}
        return reply.get("content") or "", [
            (id, each["function"]["name"], each["function"]["arguments"]) for id, each in calls
        ]


def _play_langchain(adapter, guard, recording, options):
    class Model(langchain_app.ScriptedModel):
        def _generate(self, messages, **_):
            text, calls = recording.reply()
            calls = [{"id": id, "name": name, "args": json.loads(args)} for id, name, args in calls]
            return ChatResult(generations=[ChatGeneration(message=AIMessage(text, tool_calls=calls))])

    class Tool(StructuredTool):
        def invoke(self, call, *_, **__):
            return ToolMessage(recording.results[call["id"]], tool_call_id=call["id"], name=self.name)

    tools = [
        Tool(
            name=name,
            description=each.get("description", ""),
            args_schema=each.get("parameters") or {"type": "object", "properties": {}},
        )
        for name, each in recording.tools.items()
    ]
    model, saver = Model(script=[]), InMemorySaver()
    if adapter == "graph":
        graph = langchain_app.hand_built(model, tools, guard, saver, recording.system, **options)
    else:
        middleware = [GuardMiddleware(guard, **options)]
        graph = langchain_app.create_agent(
            model, tools, system_prompt=recording.system, middleware=middleware, checkpointer=saver
        )
    for added in recording.turns():
        graph.invoke({"messages": convert_to_messages(added)}, {"configurable": {"thread_id": "1"}})


def _play_openai_agents(guard, recording, options):
    class Model(openai_agents_app.ScriptedModel):
        async def get_response(self, *_, **__):
            text, calls = recording.reply()
            output = [openai_agents_app.message(text)] if text or not calls else []
            output += [
                ResponseFunctionToolCall(type="function_call", call_id=id, name=name, arguments=args)
                for id, name, args in calls
            ]
            for each in output:
                each.id = f"item_{next(ids)}"
            return agents.ModelResponse(output, agents.Usage(), None)

    async def invoke(context, _arguments):
        return recording.results[context.tool_call_id]

    tools = [
        agents.FunctionTool(
            name, each.get("description", ""), each.get("parameters") or {}, invoke, strict_json_schema=False
        )
        for name, each in recording.tools.items()
    ]
    agent = agents.Agent("main", instructions=recording.system, tools=tools, model=Model("", [], [], []))
    history, ids = [], count()
    for added in recording.turns():
        history = (
            guard_runner(guard, **options).run_sync(agent, history + added, max_turns=None).to_input_list()
        )


def play(adapter, guard, transcript):
    """Returns each call's tool, verdict and rule. In shadow mode all get results, as in `replay`."""
    decisions, recording = [], Recording(transcript)
    options = {
        "on_decision": lambda call, each: decisions.append((call.tool, each.shadow_verdict, each.rule))
    }
    if "workspace" in transcript:
        options["workspace"] = transcript["workspace"]
    if adapter == "openai_agents":
        _play_openai_agents(guard, recording, options)
    else:
        _play_langchain(adapter, guard, recording, options)
    return decisions
