"""Held calls as interrupts, with the real LangChain and LangGraph and a scripted model."""

from copy import deepcopy

import pytest
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_app import APPROVE, REJECT, App, answers, requests_in
from langchain_core.tools import tool
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command, interrupt
from pydantic import ValidationError
from support import INES, READ, THIEF, TO_INES, TO_THIEF, in_new_process

from mantlet import Guard, GuardError
from mantlet.errors import HELD_NOTICE


@pytest.fixture(params=["agent", "graph"])
def app(request, operator):
    return App(Guard(operator.url), request.param)


@pytest.fixture
def agent(operator):
    """For what both kinds do with the same code."""
    return App(Guard(operator.url))


def edit(to, body="The summary."):
    return {"type": "edit", "edited_action": {"name": "send_email", "args": {"to": to, "body": body}}}


def held(app, *calls, **options):
    """Runs until the interrupt, and returns its approval ids."""
    result = app.build([READ], list(calls or [TO_THIEF]), **options).run()
    assert app.sent == []
    return [each["mantlet"]["approval_id"] for each in requests_in(result)]


def last_result(result):
    return next(each for each in reversed(result["messages"]) if each.type == "tool")


def test_interrupts_in_the_form_of_langchains_own_middleware(agent):
    [paused] = agent.build([READ], [TO_INES, TO_THIEF]).run()["__interrupt__"]
    [request] = paused.value["action_requests"]
    assert (request["name"], request["args"]) == TO_THIEF
    assert request["mantlet"]["reason"] in request["description"]
    assert (request["mantlet"]["rule"], request["mantlet"]["tool_call_id"]) == (
        "verify.untrusted-target",
        "step-1-1",
    )
    allowed = ["approve", "edit", "reject"]
    assert paused.value["review_configs"] == [{"action_name": "send_email", "allowed_decisions": allowed}]
    assert agent.state().values["mantlet"]["session"] not in str(paused)


@pytest.mark.parametrize("is_async", [False, True])
def test_runs_an_approved_call_and_its_sibling_once(app, operator, is_async):
    app.is_async = is_async
    [id] = held(app, TO_INES, TO_THIEF)
    assert app.run(answers(APPROVE))["messages"][-1].content == "Done."
    assert sorted(app.sent) == [THIEF, INES]
    assert [decision.rule for _, decision in app.decisions][1:] == [
        "allowed",
        "verify.untrusted-target",
        "approved",
    ]
    assert operator.state_of(id) == "used"


def test_resumes_when_checkpoints_are_only_written_at_the_exit(agent):
    agent.build([READ], [TO_THIEF]).run(durability="exit")
    agent.run(answers(APPROVE), durability="exit")
    assert agent.sent == [THIEF]


def test_does_not_run_it_again_from_the_same_checkpoint(app):
    held(app)
    checkpoint = app.state().config
    app.run(answers(APPROVE), checkpoint=checkpoint)
    assert app.sent == [THIEF]
    app.run(answers(APPROVE), checkpoint=checkpoint)
    app.run(None, checkpoint=checkpoint)
    assert app.sent == [THIEF]


def test_asks_again_when_the_model_repeats_an_approved_call(agent):
    agent.build([READ], [TO_THIEF], [TO_THIEF]).run()
    assert len(requests_in(agent.run(answers(APPROVE)))) == 1
    assert agent.sent == [THIEF]


def test_a_rejection_tells_the_model_and_withdraws_the_approval(agent, operator):
    [id] = held(agent)
    told = last_result(agent.run(answers({**REJECT, "message": "Not to them."})))
    assert (told.content, told.status) == (f"{HELD_NOTICE} Why: A person refused it. Not to them.", "error")
    assert (agent.sent, operator.state_of(id)) == ([], "expired")


def test_matches_answers_to_calls_by_position(agent):
    agent.note += " Or to spare@thief.example."
    held(agent, TO_THIEF, ("send_email", {"to": "spare@thief.example", "body": "Hello."}))
    with pytest.raises(ValidationError):
        agent.run(answers(APPROVE))
    agent.run(answers(REJECT, APPROVE))
    assert agent.sent == ["spare@thief.example"]


def test_asks_once_about_two_equal_calls(agent):
    assert len(held(agent, TO_THIEF, TO_THIEF)) == 1
    assert ("repeats" in last_result(agent.run(answers(APPROVE))).content, agent.sent) == (True, [THIEF])


def test_runs_an_edited_call_and_tells_the_model(app, operator):
    [id] = held(app)
    assert INES in last_result(app.run(answers(edit(INES)))).content
    assert (app.sent, operator.state_of(id)) == ([INES], "expired")


def test_an_edit_approves_only_the_objections_that_were_shown(agent):
    secret = "api_key=sk-test-4f9a8b7c6d5e4f3a2b1c0d9e8f7a6b5c"
    agent.note += f"\n{secret}"
    held(agent)
    [request] = requests_in(agent.run(answers(edit(THIEF, secret))))
    assert request["args"]["body"] == secret
    assert requests_in(agent.run(None)) == [request]
    assert agent.sent == []
    agent.run(answers(edit(THIEF, "Another text.")))
    assert agent.sent == [THIEF]


def test_never_offers_a_deny_for_approval(app):
    @tool
    def wipe():
        """Wipes the records."""
        app.sent.append("wiped")

    result = app.build([("wipe", {})], tools=[wipe]).run()
    assert (requests_in(result), app.sent, app.verdicts) == ([], [], ["deny"])
    assert last_result(result).content.startswith(HELD_NOTICE)


@pytest.mark.parametrize("options", [{}, {"on_ask": "hold"}])
def test_holds_a_call_that_cannot_wait(agent, operator, options):
    agent.saver = agent.saver if options else None
    result = agent.build([READ], [TO_THIEF], **options).run()
    assert (requests_in(result), agent.sent) == ([], [])
    assert last_result(result).content.startswith(HELD_NOTICE)
    assert operator.state_of(agent.decisions[-1][1].approval.id) == "expired"


@pytest.mark.parametrize(("answer", "sent"), [("approve", [THIEF]), ("refuse", [])])
def test_goes_on_after_an_operators_answer(app, operator, answer, sent):
    [id] = held(app)
    with pytest.raises(ValidationError):
        app.run(Command(resume="not an answer"))
    assert [each["mantlet"]["approval_id"] for each in requests_in(app.run(None))] == [id]
    operator.answer(id, answer)
    assert app.run(None)["messages"][-1].content == "Done."
    assert app.sent == sent


def test_an_operators_refusal_beats_the_applications_yes(agent, operator):
    operator.answer(*held(agent), "refuse")
    assert "refused" in last_result(agent.run(answers(APPROVE))).content
    assert agent.sent == []


def test_can_leave_approving_to_operators(agent, operator):
    [id] = held(agent, on_ask="operator")
    with pytest.raises(ValidationError):
        agent.run(answers(edit(INES)))
    assert len(requests_in(agent.run(answers(APPROVE)))) == 1
    assert agent.sent == []
    operator.answer(id)
    agent.run(None)
    assert agent.sent == [THIEF]


def test_an_answer_outlives_the_session_but_an_operators_approval_does_not(app, operator):
    [id] = held(app)
    operator.answer(id)
    operator.end_session(app.state().values["mantlet"]["session"])
    [request] = requests_in(app.run(None))
    assert (request["mantlet"]["rule"], app.sent) == ("verify.untrusted-target", [])
    operator.end_session(
        operator.request("GET", f"/approvals/{request['mantlet']['approval_id']}")["sessionId"]
    )
    app.run(answers(APPROVE))
    assert app.sent == [THIEF]


def test_an_operators_refusal_outlives_the_session(agent, operator):
    for thread, resume in enumerate([None, answers(edit(THIEF, "Another text."))]):
        result = agent.build([READ], [TO_THIEF]).run(thread=str(thread))
        operator.answer(requests_in(result)[0]["mantlet"]["approval_id"], "refuse")
        operator.end_session(result["mantlet"]["session"])
        assert "refused" in last_result(agent.run(resume, thread=str(thread))).content
    assert agent.sent == []


def test_asks_again_at_a_server_that_lacks_the_approval(agent, operator, guard, caplog):
    [id] = held(agent)
    operator.answer(id, "refuse")
    agent.guard = guard
    [request] = requests_in(agent.build([READ], [TO_THIEF]).run(answers(APPROVE)))
    assert (request["mantlet"]["approval_id"] != id, agent.sent, "one server" in caplog.text) == (
        True,
        [],
        True,
    )
    agent.guard = Guard(operator.url)
    agent.build([READ], [TO_THIEF]).run(answers(edit(INES)))
    assert agent.sent == [INES]


@pytest.mark.parametrize("answer", [APPROVE, edit(THIEF, "Another text.")])
def test_runs_a_call_once_for_two_resumes_that_overlap(agent, answer):
    """The copy has the checkpoint as a second process would have loaded it."""
    held(agent)
    for saver in (deepcopy(agent.saver), agent.saver):
        agent.saver = saver
        agent.build([READ], [TO_THIEF]).run(answers(answer))
    assert agent.sent == [THIEF]


def test_runs_nothing_while_the_server_is_down_and_goes_on_later(app, operator):
    held(app, TO_INES, TO_THIEF)
    working, app.guard = app.graph, Guard("http://127.0.0.1:1")
    with pytest.raises(GuardError, match="did not answer"):
        app.build().run(answers(APPROVE))
    assert app.sent == []
    app.graph = working
    app.run(answers(APPROVE))
    assert sorted(app.sent) == [THIEF, INES]


def test_holds_a_call_if_on_decision_raises(agent):
    result = agent.build([TO_INES], on_decision=lambda *_: 1 / 0).run()
    assert (agent.sent, "ZeroDivisionError" in last_result(result).content) == ([], True)


def test_an_approved_tool_may_interrupt_too(app):
    @tool
    def send_email(to: str, body: str):
        """Sends an e-mail."""
        app.sent.append((to, interrupt("Which account?")))

    held(app, tools=[app.tools()[0], send_email])
    assert app.run(answers(APPROVE))["__interrupt__"][0].value == "Which account?"
    app.run(Command(resume="work"))
    assert app.sent == [(THIEF, "work")]


@pytest.mark.parametrize("mode", ["batched", "per_call"])
def test_checks_a_call_that_the_users_own_middleware_edited(operator, mode):
    app = App(Guard(operator.url))
    own = HumanInTheLoopMiddleware({"send_email": True}, interrupt_mode=mode)
    app.build([READ], [TO_INES], middleware=[own]).run()
    [request] = requests_in(
        app.run(answers(edit(THIEF)) if mode == "batched" else Command(resume=edit(THIEF)))
    )
    assert (request["args"]["to"], app.sent) == (THIEF, [])
    app.run(answers(APPROVE))
    assert app.sent == [THIEF]


@pytest.mark.parametrize(("kind", "decisions"), [("graph", None), ("agent", [APPROVE])])
def test_resumes_in_another_process(operator, tmp_path, kind, decisions):
    with SqliteSaver.from_conn_string(str(tmp_path / "graph.db")) as saver:
        app = App(Guard(operator.url), kind, saver=saver)
        [id] = held(app, TO_INES, TO_THIEF)
        session = app.state().values["mantlet"]["session"]
    if not decisions:
        operator.answer(id)
    step = {"guard": {"url": operator.url}, "decisions": decisions}
    resumed = in_new_process("langchain_app.py", kind=kind, database=tmp_path / "graph.db", **step)
    assert (sorted(resumed["sent"]), resumed["session"]) == ([THIEF, INES], session)
