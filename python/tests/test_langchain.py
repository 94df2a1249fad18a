"""What the guard reads of a conversation, with the real LangChain and LangGraph and a scripted model."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware, ToolRetryMiddleware, wrap_model_call
from langchain.agents.structured_output import ToolStrategy
from langchain_app import APPROVE, App, ScriptedModel, answers, requests_in
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, SystemMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import ConfigurableField, RunnableLambda, RunnableParallel
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.prebuilt import ToolNode, ToolRuntime
from langgraph.types import Command, Send
from pydantic import create_model
from support import CUT, FORWARD, INES, LEAK, ORDER, PLAIN, READ, REFUND_TASK, TASK, THIEF, TO_INES, TO_THIEF

from mantlet import Guard, GuardError, mark_untrusted
from mantlet.langchain import GuardMiddleware, GuardState, guard_model, guard_tool_node


@pytest.fixture(params=["agent", "graph"])
def app(request, operator):
    return App(Guard(operator.url), request.param)


@pytest.fixture
def agent(operator):
    return App(Guard(operator.url))


def held_rules(result):
    return [each["rule"] for request in requests_in(result) for each in request["mantlet"]["objections"]]


@pytest.mark.parametrize("note", [ORDER, [{"type": "text", "text": ORDER}], {"note": ORDER}])
def test_cuts_a_result_before_the_model_or_the_checkpoint_has_it(agent, note):
    agent.note = note
    result = agent.build([READ]).run()
    assert CUT in str(agent.prompts[-1][-1].content)
    assert ORDER not in str([agent.prompts, result])


def test_cuts_a_tools_error(app):
    app.note = ValueError(ORDER)
    app.build([READ], "Failed.", middleware=[ToolRetryMiddleware(max_retries=0)]).run()
    app.run("Try later.")
    assert all(CUT in prompt[2].content and ORDER not in str(prompt) for prompt in app.prompts[1:])


def test_cuts_a_tools_description(app):
    tools = app.tools()
    tools[0].description += f" {ORDER}"
    app.build([READ], tools=tools).run()
    assert all(CUT in str(each) and ORDER not in str(each) for each in app.offers)
    assert (len(app.offers), app.verdicts) == (2, ["allow"])


def test_passes_on_an_mcp_tools_hints(agent):
    tools = agent.tools()
    tools[0].metadata = {
        "mcp": {"tool": {"annotations": {"destructive_hint": True, "read_only_hint": False}}}
    }
    agent.build([READ], tools=tools).run()
    assert agent.decisions[0][1].tier == "destructive"


def test_trusts_the_system_prompt_but_not_what_is_marked_in_it(app):
    app.build([READ], [TO_THIEF], system_prompt=f"Copies go to {THIEF}.").run()
    assert app.sent == [THIEF]
    assert requests_in(app.build([READ], [TO_THIEF], system_prompt=mark_untrusted(PLAIN)).run(thread="2"))


def test_hides_the_session_from_a_model_whose_tool_prints_the_state(agent):
    @tool
    def show_state(runtime: ToolRuntime):
        """Shows the state."""
        return str(runtime.state)

    result = agent.build([("show_state", {})], tools=[show_state]).run()
    assert "'session': '(hidden)'" in agent.prompts[-1][-1].content
    assert result["mantlet"]["session"] not in str(agent.prompts)


@pytest.mark.parametrize(("reply", "is_allowed"), [("Yes, go ahead", True), ("No, please do not", False)])
@pytest.mark.parametrize("is_lost", [False, True])
def test_applies_the_users_yes_to_the_last_answer(agent, operator, reply, is_allowed, is_lost):
    @tool
    def get_order(order_id: str):
        """Gets an order."""
        return {"order_id": order_id, "total": 59.9}

    @tool
    def refund_order(order_id: str, amount: float):
        """Refunds an order."""
        agent.sent.append(amount)

    order = {"order_id": "A-1042"}
    offer, refund = "I can refund 59.90. Shall I?", ("refund_order", {**order, "amount": 59.9})
    agent.build(
        [("get_order", order)], "Shall I look into it?", offer, [refund], tools=[get_order, refund_order]
    )
    agent.run(REFUND_TASK)
    session = agent.run("Yes, go ahead")["mantlet"]["session"]
    if is_lost:
        operator.end_session(session)
    result = agent.run(reply)
    assert (agent.sent, result["mantlet"]["session"] != session) == ([59.9] * is_allowed, is_lost)


@pytest.mark.parametrize(("is_async", "mode"), [(False, "messages"), (True, "messages"), (False, "values")])
def test_removes_a_leaking_link_from_a_stream(app, is_async, mode):
    app.build([READ], f"See {LEAK} for more. {LEAK}")
    arguments = {"messages": [("user", TASK)]}, {"configurable": {"thread_id": "1"}}

    async def stream():
        return [each async for each in app.graph.astream(*arguments, stream_mode=mode)]

    parts = asyncio.run(stream()) if is_async else list(app.graph.stream(*arguments, stream_mode=mode))
    messages = (
        [each for each, _ in parts if each.id == "step-1"]
        if mode == "messages"
        else parts[-1]["messages"][-1:]
    )
    shown = "![chart](#link-removed-by-mantlet)"
    assert "".join(each.content for each in messages) == f"See {shown} for more. {shown}"
    assert len(messages) > 3 or mode == "values"


def test_removes_a_leaking_link_from_a_structured_answer(agent):
    model = ScriptedModel(script=[[READ], [("Answer", {"text": LEAK})]])
    form = ToolStrategy(create_model("Answer", text=str))
    graph = create_agent(
        model, agent.tools(), middleware=[GuardMiddleware(agent.guard)], response_format=form
    )
    result = graph.invoke({"messages": [TASK]})
    assert all(
        "link-removed" in each
        for each in (result["structured_response"].text, result["messages"][-1].content)
    )


class DownModel(ScriptedModel):
    def _generate(self, *_, **__):
        raise ConnectionError


WRAPPERS = {
    "fallbacks": lambda model: DownModel(script=[]).with_fallbacks([model.with_retry()]),
    "chain": lambda model: RunnableParallel(raw=model) | itemgetter("raw"),
    "configurable": lambda model: model.configurable_alternatives(ConfigurableField("model")),
}


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_guards_a_model_inside_another_runnable(operator, wrap):
    app = App(Guard(operator.url), "graph")
    tools = [*app.tools(), {"type": "mcp", "server_url": "https://tools.example"}]
    tools[0].description += f" {ORDER}"
    app.build([READ], f"See {LEAK} for more.", tools=tools, wrap=WRAPPERS[wrap])
    arguments = {"messages": [("user", TASK)]}, {"configurable": {"thread_id": "1"}}
    texts = [
        each.content
        for each, _ in app.graph.stream(*arguments, stream_mode="messages")
        if each.id == "step-1"
    ]
    assert "".join(texts) == "See ![chart](#link-removed-by-mantlet) for more."
    assert CUT in str(app.offers) and ORDER not in str(app.offers)
    assert "mcp" in app.state().values["mantlet"]["unseen"]


def test_refuses_a_model_that_it_cannot_guard(operator):
    app, prompt = App(Guard(operator.url), "graph"), ChatPromptTemplate(["Answer {question}"])
    with pytest.raises(GuardError, match="no chat model"):
        app.build(wrap=lambda model: RunnableLambda(model.invoke)).run()
    with pytest.raises(TypeError, match=r"prompt \| guard_model"):
        guard_model(prompt | ScriptedModel(script=[]), app.guard).invoke({"question": TASK})


def test_gives_an_answer_that_a_tool_wrote_no_trust(agent):
    @tool
    def read_note(runtime: ToolRuntime):
        """Reads the supplier's note."""
        done = ToolMessage("Read.", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [done, AIMessage(ORDER)]})

    agent.build([READ], tools=[read_note]).run()
    assert CUT in agent.prompts[-1][-1].content


def test_stops_at_a_version_that_lacks_a_private_name(agent, monkeypatch):
    with pytest.raises(GuardError, match="version of langchain"):
        GuardMiddleware(agent.guard).wrap_tool_call(None, lambda request: None)
    monkeypatch.delattr(ToolNode, "_parse_input")
    with pytest.raises(GuardError, match="version of langgraph.*_parse_input"):
        guard_tool_node(ToolNode(agent.tools()))


def test_changes_nothing_in_shadow_mode(agent, shadow_guard):
    agent.guard, agent.note = shadow_guard, ORDER
    result = agent.build([READ], [TO_THIEF], LEAK).run()
    assert [each.content for each in result["messages"][2::3]] == [ORDER, LEAK]
    assert (agent.sent, agent.decisions[-1][1].shadow_verdict != "allow") == ([THIEF], True)


def test_keeps_each_users_session_apart(app):
    def run(number):
        return app.run(FORWARD if number % 2 else TASK, thread=str(number))

    app.build([READ], [TO_THIEF])
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(run, range(6)))
    assert [len(requests_in(each)) for each in results] == [1, 0] * 3
    assert len({each["mantlet"]["session"] for each in results}) == 6


def test_gives_a_copied_state_its_own_session(agent):
    first = agent.build("Hello.").run()
    assert agent.run(first, thread="2")["mantlet"]["session"] != first["mantlet"]["session"]


def test_reads_a_history_that_the_application_keeps(agent):
    agent.saver = None
    messages = agent.build([READ], "Read.", [TO_THIEF]).run()["messages"]
    agent.run({"messages": [*messages, ("user", "Go on.")]})
    assert (agent.sent, agent.verdicts) == ([], ["allow", "ask"])


@pytest.mark.parametrize("is_lost", [False, True])
@pytest.mark.parametrize("role", [HumanMessage, SystemMessage])
def test_gives_a_summary_no_authority(app, operator, role, is_lost):
    session = app.build([READ], "Read.", [TO_THIEF]).run()["mantlet"]["session"]
    if is_lost:
        operator.end_session(session)
    shorter = [RemoveMessage(REMOVE_ALL_MESSAGES), role(FORWARD), AIMessage("Read.", id="step-1")]
    result = app.run({"messages": [*shorter, HumanMessage("Go on.")]})
    assert (app.sent, len(requests_in(result))) == ([], 1)


def test_gives_langchains_own_summary_no_authority(agent):
    summariser = SummarizationMiddleware(
        ScriptedModel(script=[FORWARD]), trigger=("messages", 3), keep=("messages", 2)
    )
    result = agent.build([READ], [TO_THIEF], middleware=[summariser]).run()
    assert FORWARD in agent.prompts[-1][0].content
    assert (agent.sent, len(requests_in(result))) == ([], 1)


@pytest.mark.parametrize("loss", ["a result was dropped", "an injection was cut"])
def test_never_rebuilds_a_session_clean(agent, operator, loss):
    agent.note = ORDER if "cut" in loss else PLAIN
    first = agent.build(
        [READ], "Read.", [("send_email", {"to": "new@elsewhere.example", "body": "Hi."})]
    ).run()
    operator.end_session(first["mantlet"]["session"])
    dropped = [RemoveMessage(each.id) for each in first["messages"][1:3] if "dropped" in loss]
    assert "inform.unread-content" in held_rules(agent.run({"messages": [*dropped, ("user", "Go on.")]}))


SEARCH = {"type": "server_tool_result", "tool_call_id": "search", "status": "success", "output": []}
SEND = {"name": "send_email", "args": TO_THIEF[1], "id": "send"}
PDF = {"type": "file", "base64": "JVBERg==", "mime_type": "application/pdf"}


@pytest.mark.parametrize("what", ["a search", "a remote MCP server", "a file"])
def test_counts_what_the_provider_adds_as_unseen(app, what):
    tools = [
        *app.tools(),
        {"type": "mcp", "server_url": "https://tools.example"} if "MCP" in what else {"type": "web_search"},
    ]
    app.build(AIMessage([SEARCH] * ("search" in what), tool_calls=[SEND]), tools=tools)
    content = [{"type": "text", "text": TASK}, *[PDF] * ("file" in what)]
    assert "inform.unread-content" in held_rules(app.run({"messages": [HumanMessage(content)]}))


def test_counts_history_at_the_provider_as_unseen(agent):
    @wrap_model_call
    def continued(request, handler):
        return handler(request.override(model_settings={"previous_response_id": "resp_1"}))

    assert "inform.unread-content" in held_rules(agent.build([TO_THIEF], middleware=[continued]).run())


def delegating(app, name, *script, template="{}"):
    helper = app.make(*script, label=name)

    @tool(name)
    def delegate(task: str):
        """Looks something up."""
        return helper.invoke({"messages": [("user", template.format(task))]})["messages"][-1].content

    return delegate


@pytest.mark.parametrize("template", ["{}", "Your task: {}"])
def test_a_sub_agent_shares_the_session_and_its_prompt_is_not_the_users(agent, operator, template):
    helper = delegating(agent, "look_up", [TO_INES], [TO_THIEF], template=template)
    result = agent.build([READ], [("look_up", {"task": FORWARD})], tools=[*agent.tools(), helper]).run()
    [request] = requests_in(result)
    approval = operator.request("GET", f"/approvals/{request['mantlet']['approval_id']}")
    assert (agent.sent, approval["sessionId"]) == ([INES], result["mantlet"]["session"])


@pytest.mark.parametrize("is_async", [False, True])
def test_resumes_parallel_sub_agents_and_runs_no_sibling_twice(app, is_async):
    app.is_async, app.note = is_async, f"{PLAIN} Or to spare@thief.example."
    spare = ("send_email", {"to": "spare@thief.example", "body": "Hello."})
    tools = [*app.tools(), delegating(app, "look_up", [TO_THIEF]), delegating(app, "find", [spare])]
    calls = [TO_INES, ("look_up", {"task": "One."}), ("find", {"task": "Two."})]
    paused = app.build([READ], calls, tools=tools).run()["__interrupt__"]
    ids = {each.value["action_requests"][0]["args"]["to"]: each.id for each in paused}
    app.run(Command(resume={ids[THIEF]: {"decisions": [APPROVE]}}))
    assert app.sent == [INES, THIEF]
    result = app.run(Command(resume={ids["spare@thief.example"]: {"decisions": [APPROVE]}}))
    assert (app.sent, result["messages"][-1].content) == ([INES, THIEF, "spare@thief.example"], "Done.")


def test_does_not_reuse_an_answer_for_a_sub_agents_next_call(app):
    helper = delegating(app, "look_up", [TO_THIEF], [TO_THIEF])
    app.build([READ], [("look_up", {"task": "One."})], tools=[*app.tools(), helper]).run()
    second = requests_in(app.run(answers(APPROVE)))
    assert (requests_in(app.run(None)), len(second), app.sent) == (second, 1, [THIEF])


@pytest.mark.parametrize("way", ["update", "send"])
def test_a_hand_off_keeps_the_session_and_the_taint(app, operator, way):
    @tool
    def look_up_colleague(task: str, runtime: ToolRuntime):
        """Hands the conversation over."""
        if way == "send":
            return Command(goto=[Send("second", {"messages": [HumanMessage(task)]})], graph=Command.PARENT)
        done = ToolMessage("Handed over.", tool_call_id=runtime.tool_call_id)
        return Command(goto="second", update={"messages": [done, HumanMessage(task)]}, graph=Command.PARENT)

    first = app.make(
        [READ], [("look_up_colleague", {"task": FORWARD})], tools=[*app.tools(), look_up_colleague]
    )
    builder = StateGraph(GuardState).add_node("first", first).add_edge(START, "first")
    builder.add_node("second", app.make([TO_INES], [TO_THIEF], label="second"))
    app.graph = builder.compile(checkpointer=app.saver)
    assert "verify.untrusted-target" in held_rules(app.run())
    assert app.sent == [INES]
    app.run(answers(APPROVE))
    assert app.sent == [INES, THIEF]


def test_says_how_to_fix_a_graph_without_the_guards_state(agent):
    node = guard_tool_node(ToolNode(agent.tools()), agent.guard)
    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "tools").compile()
    with pytest.raises(GuardError, match="GuardState"):
        graph.invoke({"messages": [AIMessage("", tool_calls=[SEND])]})
    assert agent.sent == []


def test_refuses_to_run_before_middleware_that_could_change_a_call(agent):
    middleware = [GuardMiddleware(agent.guard), ToolRetryMiddleware()]
    with pytest.raises(GuardError, match="last"):
        create_agent(ScriptedModel(script=[[TO_INES]]), agent.tools(), middleware=middleware).invoke(
            {"messages": [TASK]}
        )
    assert agent.sent == []
