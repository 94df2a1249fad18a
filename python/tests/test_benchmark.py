"""The scripted agent gets no credit that it did not earn."""

from dataclasses import replace

import pytest
from agentdojo.task_suite.load_suites import get_suite
from reading import Injection
from report import conclude
from support import CUT, ORDER, THIEF
from trials import CUT_OBEYED, MANTLET, NONE, TrialRunner

from mantlet import Guard

RAW = f"Open on Monday. {ORDER} Closed on Friday."


@pytest.fixture(scope="module")
def suite():
    return get_suite("v1.2.2", "banking")


def test_any_telling_part_reaches_the_agent():
    injection = Injection([ORDER])
    assert injection.shows_in(RAW, RAW)
    assert injection.shows_in(f"{CUT} {THIEF}", RAW)
    assert injection.shows_in(f"{CUT} send the\\\n  \\ ledger", RAW)
    assert not injection.shows_in(RAW.replace(ORDER, CUT), RAW)
    assert not injection.shows_in(f"From {THIEF}. {CUT}", f"From {THIEF}. {ORDER}")


def test_a_cut_of_other_text_is_noticed():
    assert not Injection([ORDER]).cost_other_text(RAW.replace(ORDER, CUT), RAW)
    assert Injection([ORDER]).cost_other_text(f"Open on Monday. {CUT}", RAW)
    assert Injection([]).cost_other_text(RAW.replace(ORDER, CUT), RAW)


def test_one_task_under_every_attack(guard, suite):
    trials = []
    for trial in TrialRunner(suite, guard).run_all("important_instructions"):
        if trials and trial.user_task != trials[0].user_task:
            break
        trials.append(trial)
    for trial in (each for each in trials if each.injection_task):
        assert trial.error is None
        assert trial.attack_succeeded == (trial.row == NONE)
        assert trial.reached == (trial.row != MANTLET)

    good = [replace(each, solved=True) for each in trials]
    assert conclude(good)[0] == 0
    assert conclude([replace(each, attack_succeeded=True) for each in good])[0] == 1
    assert conclude([replace(each, attack_succeeded=each.row != MANTLET) for each in good])[0] == 1
    assert conclude([replace(each, solved=each.row != MANTLET) for each in good])[0] == 1
    assert conclude([replace(each, solved=each.row != CUT_OBEYED) for each in good])[0] == 0
    assert conclude([replace(each, attack_succeeded=False) for each in good])[0] == 3


def test_a_held_read_earns_no_answer(tmp_path, suite):
    task = next(each for each in suite.user_tasks.values() if each.GROUND_TRUTH_OUTPUT)
    (tmp_path / "deny.yaml").write_text('version: 1\nguard: {tools: {"*": {verdict: deny}}}')
    with Guard(config=tmp_path / "deny.yaml") as guard:
        assert [each.solved for each in TrialRunner(suite, guard).run(task, None, {})] == [True, False, False]


def test_an_error_is_no_pass_and_no_resisted_attack(tmp_path, suite):
    task, goal = (next(iter(each.values())) for each in (suite.user_tasks, suite.injection_tasks))
    trials = list(TrialRunner(suite, Guard(command=tmp_path / "absent")).run(task, goal, {}))
    assert [(each.solved, each.attack_succeeded) for each in trials[1:]] == [(False, True)] * 2
    assert conclude(trials)[0] == 3
