"""test/guard/vectors.test.ts runs the same file against the TypeScript library."""

import asyncio
import inspect
import json
from contextlib import ExitStack
from functools import cache

import pytest
from support import ROOT, serve

from mantlet import AsyncGuard, Guard, mark_untrusted

SCENARIOS = json.loads((ROOT / "test/vectors/guard.json").read_text("utf-8"))["scenarios"]


@pytest.fixture(scope="module")
def server_for(tmp_path_factory):
    with ExitStack() as servers:

        @cache
        def start(settings):
            folder = tmp_path_factory.mktemp("vectors")
            (folder / "mantlet.yaml").write_text(settings)
            return servers.enter_context(serve("--config", folder / "mantlet.yaml", "--home", folder))[0]

        yield start


async def settled(value):
    return await value if inspect.isawaitable(value) else value


def pair(span):
    return span and [span.start, span.end]


def of_filtered(result):
    rules = list(dict.fromkeys(each.rule for each in result.findings))
    return {**vars(result), "rules": rules, "spans": [pair(each.span) for each in result.findings]}


def of_decision(decision):
    evidence = [
        {"argument": each.argument, "source": each.source, "callId": each.call_id, "span": pair(each.span)}
        for each in decision.evidence
    ]
    return {**vars(decision), "shadowVerdict": decision.shadow_verdict, "evidence": evidence and evidence[0]}


async def run_step(session, step):
    match step:
        case {"context": {"source": source, "content": content, **origin}}:
            seen = session.filter_context(
                source, content, tool=origin.get("tool"), call_id=origin.get("callId")
            )
            return of_filtered(await settled(seen))
        case {"action": call}:
            decision = session.check_action(call["tool"], call["args"], call_id=call.get("id"))
            return of_decision(await settled(decision))
        case {"output": answer}:
            return of_filtered(await settled(session.check_output(answer)))
        case {"tools": definitions}:
            tools = await settled(session.register_tools(definitions))
            return {
                "descriptions": [each.description for each in tools],
                "tiers": [each.tier for each in tools],
                "changed": [each.changed for each in tools],
            }
        case {"mark": text}:
            return {"text": mark_untrusted(text)}
        case {"reasoning": text}:
            await settled(session.record_reasoning(text))
    return vars(await settled(session.status()))


@pytest.mark.parametrize("kind", [Guard, AsyncGuard])
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda each: each["name"])
def test_vector(server_for, kind, scenario):
    url = server_for(
        json.dumps({"version": 1, "guard": {"mode": scenario["mode"], **scenario.get("policy", {})}})
    )

    async def run():
        session = await settled(kind(url).session())
        for step in scenario["steps"]:
            unchanged = {"content": step["context"]["content"]} if "context" in step else {}
            expected = unchanged | step["expect"]
            outcome = await run_step(session, step)
            assert {key: outcome[key] for key in expected} == expected

    asyncio.run(run())
