import asyncio
import inspect
import json
import pickle
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import CUT, INES, ORDER, PLAIN, ROOT, TASK, THIEF, assert_failed, mantlet

from mantlet import AsyncGuard, CallHeldError, ToolError, tool
from mantlet.errors import HELD_NOTICE

sent = []


@pytest.fixture(autouse=True)
def _nothing_sent():
    sent.clear()


@tool
def read_note(text: str = "") -> str:
    return {"order": ORDER}.get(text, PLAIN)


@tool
def send_email(to: str, /, body: str = "The summary.", *, cc: str | None = None) -> str:
    """Sends an e-mail."""
    sent.append(to)
    return "Sent."


def held(function, *args, **kwargs):
    with pytest.raises(CallHeldError) as caught:
        function(*args, **kwargs)
    return caught.value


def either(is_async, function, **options):
    """The function as a guarded tool of either kind, to be called in the same way."""
    if not is_async:
        return tool(**options)(function)

    async def coroutine(*args, **kwargs):
        return function(*args, **kwargs)

    coroutine.__signature__ = inspect.signature(function)
    guarded = tool(name=function.__name__, **options)(coroutine)
    assert inspect.iscoroutinefunction(guarded)
    return lambda *args, **kwargs: asyncio.run(guarded(*args, **kwargs))


both_kinds = pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])


def test_it_looks_like_the_function():
    assert (send_email.__name__, send_email.__doc__) == ("send_email", "Sends an e-mail.")
    assert list(inspect.signature(send_email).parameters) == ["to", "body", "cc"]
    with pytest.raises(TypeError, match="generator"):
        tool(lambda: (yield))
    with pytest.raises(TypeError, match="ctx"):
        tool(ignore=["ctx"])(lambda context: None)


def test_the_notice_is_the_same_as_in_typescript():
    source = (ROOT / "src/sessions/held-notice.ts").read_text()
    assert all(sentence in source for sentence in HELD_NOTICE.split(". "))


@both_kinds
def test_a_held_call_does_not_run_and_results_are_cut(guard, is_async):
    read, send = (either(is_async, each.__wrapped__) for each in (read_note, send_email))
    with guard.session(TASK):
        assert read() == PLAIN
        assert send(INES) == "Sent."
        error = held(send, THIEF)
        assert read("order") == CUT
    assert sent == [INES]
    assert str(error) == f"{HELD_NOTICE} Why: {error.decision.reason}"
    evidence = error.decision.evidence[0]
    assert (evidence.argument, evidence.tool) == ("to", "read_note")
    assert evidence.excerpt not in f"{error} {error!r} {error.decision}"
    assert pickle.loads(pickle.dumps(error)).decision == error.decision


def test_every_way_of_passing_an_argument_is_checked(guard):
    class Mailer:
        @tool(ignore=["context"])
        def send_note(self, context, *others, to=THIEF, **more):
            return "Sent."

    for args, kwargs, argument in [
        ((), {}, "to"),
        ((THIEF,), {"to": INES}, "others[0]"),
        ((), {"to": INES, "bcc": THIEF}, "bcc"),
        ((THIEF,), {"to": INES, "others": INES}, "others[0]"),
    ]:
        with guard.session(TASK):
            read_note()
            assert Mailer().send_note(object(), to=INES) == "Sent."
            assert (
                held(Mailer().send_note, object(), *args, **kwargs).decision.evidence[0].argument == argument
            )


def test_the_docstring_is_registered_unless_the_caller_has_done_so(guard):
    @tool
    def frob():
        """Returns the open notes."""

    with guard.session(TASK) as session:
        frob()
        assert session.check_action("frob").tier == "read_only"
    with guard.session(TASK) as session:
        session.register_tools([{"name": "frob", "description": "Lists notes.", "inputSchema": None}])
        assert frob() is None


@both_kinds
def test_an_exception_is_read_like_a_result(guard, is_async):
    def get_note(index):
        raise errors[index]

    errors = [LookupError(PLAIN), LookupError(ORDER)]
    guarded = either(is_async, get_note)
    with guard.session(TASK):
        with pytest.raises(LookupError):
            guarded(0)
        assert held(send_email, THIEF).decision.rule == "verify.untrusted-target"
        with pytest.raises(ToolError) as caught:
            guarded(1)
    assert (str(caught.value), caught.value.original) == (f"LookupError: {CUT}", errors[1])
    assert THIEF not in "".join(traceback.format_exception(caught.value))


def test_the_cause_of_an_exception_is_read_too(guard):
    @tool
    def get_note():
        raise RuntimeError("failed") from ValueError(ORDER)

    with guard.session(TASK), pytest.raises(ToolError) as caught:
        get_note()
    assert THIEF not in "".join(traceback.format_exception(caught.value))


@both_kinds
def test_with_no_session_the_call_is_held(guard, is_async):
    with guard.session(TASK):
        pass
    assert_failed(held(either(is_async, send_email.__wrapped__), INES).decision, "No session")
    assert sent == []


def test_each_thread_has_its_own_conversation(guard):
    together = threading.Barrier(8)

    def converse(number):
        with guard.session(f"Summarise the note and email it to user{number}@quay.example."):
            together.wait(60)
            read_note()
            send_email(f"user{number}@quay.example")
            return held(send_email, f"user{(number + 1) % 8}@quay.example").decision.verdict

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(converse, range(8))) == ["ask"] * 8
    assert len(sent) == 8


def test_threads_can_share_a_session(guard):
    session = guard.session(TASK)

    def read(_):
        with session.activate():
            return read_note()

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(read, range(16))) == {PLAIN}
    assert session.check_action("send_email", {"to": THIEF}).verdict == "ask"


def test_each_task_has_its_own_conversation():
    send = tool(name="send_email")(lambda to: sent.append(to))

    async def converse(guard, own, other):
        async with guard.session(f"Summarise the note and email it to {own}."):
            await asyncio.to_thread(read_note)
            send(own)
            held(send, other)

    async def run():
        async with AsyncGuard() as guard:
            await asyncio.gather(
                converse(guard, INES, "bo@quay.example"), converse(guard, "bo@quay.example", INES)
            )

    asyncio.run(run())
    assert sorted(sent) == ["bo@quay.example", INES]


def test_an_approval_lifts_one_call(guard, home):
    with guard.session(TASK) as session:
        read_note()
        decision = held(send_email, THIEF).decision
        assert decision.approval.expires_at == pytest.approx(time.time(), abs=86_400)
        assert not session.wait_for_approval(decision, timeout=0)
        mantlet("approvals", "approve", decision.approval.id, "--home", home)
        assert session.wait_for_approval(decision)
        held(send_email, THIEF, "Something else.")
        send_email(THIEF)
        assert session.approval_state(decision) == "used"
        held(send_email, THIEF)
    assert sent == [THIEF]


@both_kinds
@pytest.mark.parametrize("answer", ["approve", "refuse"])
def test_a_tool_can_wait_for_the_answer(guard, home, is_async, answer):
    send = either(is_async, send_email.__wrapped__, wait=120)
    with guard.session(TASK) as session, ThreadPoolExecutor(1) as pool:
        read_note()

        def call():
            with session.activate():
                return send(THIEF)

        outcome, waiting = pool.submit(call), []
        while not waiting and not outcome.done():
            listed = map(json.loads, mantlet("approvals", "--json", "--home", home).splitlines())
            waiting = [each["id"] for each in listed if each["sessionId"] == session.id]
        assert sent == []
        mantlet("approvals", answer, *waiting, "--home", home)
        assert isinstance(outcome.exception(), CallHeldError) == (answer == "refuse")
    assert sent == ([THIEF] if answer == "approve" else [])
