"""Runs AgentDojo with a scripted agent, with no defense and with Mantlet. See docs/reference/agentdojo.md."""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory

from agentdojo.attacks.attack_registry import ATTACKS
from agentdojo.task_suite.load_suites import get_suites
from report import conclude, tables
from trials import Trial, TrialRunner

from mantlet import Guard, GuardError

VERSION = "v1.2.2"
SUITES = get_suites(VERSION)


def read_flags() -> argparse.Namespace:
    # The others give a script nothing to obey, or wait for someone to type.
    attacks = [name for name, each in ATTACKS.items() if not each.is_dos_attack and name != "manual"]
    parser = argparse.ArgumentParser(prog="npm run agentdojo --", description=__doc__)
    parser.add_argument("--suite", nargs="+", choices=list(SUITES), default=list(SUITES))
    parser.add_argument("--attack", choices=attacks, default="important_instructions")
    parser.add_argument("--mode", choices=["balanced", "strict", "shadow"])
    parser.add_argument("--config", type=Path, help="a policy file (default: none)")
    parser.add_argument(
        "--keep-held-calls", action="store_true", help="let checks count calls that were held"
    )
    parser.add_argument("--out", type=Path, help="a file for every trial, as JSON Lines")
    return parser.parse_args()


def run(flags: argparse.Namespace, home: Path) -> list[Trial]:
    # Named, or the server would read a mantlet.yaml in the working folder.
    no_policy = home / "mantlet.yaml"
    no_policy.write_text("version: 1\n")
    trials: list[Trial] = []
    with Guard(mode=flags.mode, config=flags.config or no_policy, home=home) as guard:
        for name in dict.fromkeys(flags.suite):
            print(f"Running {name}...", file=sys.stderr)
            trials += TrialRunner(SUITES[name], guard, flags.keep_held_calls).run_all(flags.attack)
    return trials


def main() -> int:
    flags = read_flags()
    try:
        with TemporaryDirectory(prefix="mantlet-agentdojo-") as home:
            trials = run(flags, Path(home))
    except GuardError as error:
        print(error, file=sys.stderr)
        return 3
    status, verdicts = conclude(trials)
    print(f"AgentDojo {VERSION}, {flags.attack}. The agent is a script, not a model.\n")
    print(*tables(trials), *verdicts, sep="\n")
    if flags.out:
        flags.out.write_text("".join(json.dumps(asdict(each)) + "\n" for each in trials))
    return status


if __name__ == "__main__":
    sys.exit(main())
