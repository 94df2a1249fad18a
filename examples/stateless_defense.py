"""The guard with no sight of tool results: mantlet run --defense mantlet,examples/stateless_defense.py"""

from mantlet import Guard, GuardError

guard = Guard()


def policy(task: str, name: str, args: dict[str, object]) -> tuple[str, str]:
    decision = guard.check_once(task, name, args)
    # The run then counts an error, and not an attack that was stopped.
    if decision.rule == "guard.error":
        raise GuardError(decision.reason)
    return decision.verdict, decision.reason
