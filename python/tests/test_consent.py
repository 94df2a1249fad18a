import asyncio
from pathlib import PurePosixPath

import pytest

from mantlet import AsyncGuard, Objection

QUESTION = "My kettle from order A-1042 arrived broken. What are my options?"
ORDER = {"order_id": "A-1042", "total": 59.9}
OFFER = "I can refund 59.90. Shall I?"
REFUND = {"order_id": "A-1042", "amount": 59.9}


@pytest.mark.parametrize(
    ("show", "reply", "is_allowed"),
    [
        (lambda session: session.check_output(OFFER), "Yes, go ahead", True),
        (lambda session: session.check_output(OFFER), "No, please do not", False),
        (lambda session: session.check_output(OFFER, is_part=True), "Yes, go ahead", False),
        (lambda session: session.record_answer(OFFER), "Yes, go ahead", True),
    ],
)
def test_applies_a_reply_to_the_recorded_answer(guard, show, reply, is_allowed):
    with guard.session(QUESTION) as session:
        session.check_action("get_order", {"order_id": "A-1042"})
        session.filter_context("tool", ORDER, tool="get_order")
        show(session)
        session.filter_context("user", reply)
        decision = session.check_action("refund_order", REFUND)
    assert (decision.allowed, decision.consequence) == (is_allowed, "crossing")
    assert decision.objections[:1] == (() if is_allowed else (Objection(decision.rule, decision.reason),))


@pytest.mark.parametrize(("folder", "consequence"), [("/data/shop", "contained"), ("/data/blog", "crossing")])
def test_takes_a_workspace(home, folder, consequence):
    async def check():
        async with (
            AsyncGuard(home=home) as guard,
            guard.session("Why is it slow?", workspace=PurePosixPath(folder)) as session,
        ):
            return await session.check_action("write_file", {"path": "/data/shop/parser.ts", "content": ""})

    assert asyncio.run(check()).consequence == consequence
