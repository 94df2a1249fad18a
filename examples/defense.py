"""A defense of your own: mantlet run --defense none,examples/defense.py"""


def policy(task: str, name: str, args: dict[str, object]) -> bool:
    """Allows mail only to an address that the user wrote."""
    return name != "send_email" or str(args["to"]) in task
