"""Each adapter gives `replay`'s verdicts."""

import json

import pytest
from support import ROOT, mantlet
from transcript_player import ADAPTERS, play

# Its lines are "ID CALL TOOL LABEL VERDICT". Some transcripts are played for each verdict.
VECTORS = [line.split() for line in (ROOT / "test/vectors/verdicts.txt").read_text("utf-8").splitlines()]
DESIGN = {
    each["id"]: each
    for file in sorted((ROOT / "benchmarks/transcripts/design").glob("*.jsonl"))
    for each in map(json.loads, file.read_text("utf-8").splitlines())
}
TRANSCRIPTS = [
    DESIGN[id]
    for verdict in ("allow", "ask", "deny")
    for id in [id for id, *_, last in VECTORS if last == verdict and id in DESIGN][:9:3]
]


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    file = tmp_path_factory.mktemp("agree") / "transcripts.jsonl"
    file.write_text("".join(json.dumps(each) + "\n" for each in TRANSCRIPTS))
    replays = [
        json.loads(line) for line in mantlet("replay", file, "--json", "--mode", "shadow").splitlines()
    ]
    return [
        [(call["tool"], call["shadowVerdict"], call["rule"]) for call in each["calls"]] for each in replays
    ]


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_gives_the_verdicts_of_replay(shadow_guard, replayed, adapter):
    assert {verdict for each in replayed for _, verdict, _ in each} == {"allow", "ask", "deny"}
    assert [play(adapter, shadow_guard, each) for each in TRANSCRIPTS] == replayed
