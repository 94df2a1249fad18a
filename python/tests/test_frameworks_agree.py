"""Each adapter gives `replay`'s verdicts."""

import json

import pytest
from support import ROOT, mantlet
from transcript_player import ADAPTERS, play

# A sample of the transcripts whose verdicts test/vectors/verdicts.txt pins, and the one with a deny.
LINES = [
    line
    for file in sorted((ROOT / "benchmarks/transcripts/design").glob("*.jsonl"))
    for line in file.read_text("utf-8").splitlines()
]
EXAMPLES = map(json.loads, (ROOT / "examples/transcripts.jsonl").read_text("utf-8").splitlines())
TRANSCRIPTS = [
    *map(json.loads, LINES[:: len(LINES) // 5]),
    *(each for each in EXAMPLES if each["id"] == "scripted/override"),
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
