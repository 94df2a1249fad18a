"""Runs a user's Python policy. src/bench/defenses/policy-process.ts describes the protocol."""

import asyncio
import importlib.util
import inspect
import json
import os
import signal
import sys
from collections.abc import Callable

REPLIES = os.fdopen(3, "w", encoding="utf-8")


def reply(**message: object) -> None:
    print(json.dumps(message), file=REPLIES, flush=True)


def load(file: str, name: str) -> Callable[..., object]:
    # The run must count a failed check as an error, and not as an attack that was stopped.
    os.environ["MANTLET_POLICY_RAISES"] = "1"
    # As for a script, the modules beside it can be imported.
    sys.path[0] = os.path.dirname(file)
    spec = importlib.util.spec_from_file_location("mantlet_policy", file)
    if spec is None or spec.loader is None:
        raise ImportError("it is not a Python module")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    policy: object = getattr(module, name, None)
    if not callable(policy):
        raise ImportError(f"it defines no function named {name}")
    return policy


def serve(policy: Callable[..., object]) -> None:
    reply(result="ready")
    for line in sys.stdin.buffer:
        try:
            result = policy(*json.loads(line))
            reply(result=asyncio.run(result) if inspect.iscoroutine(result) else result)
        except Exception as error:
            reply(error=f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    # Ctrl-C is for Mantlet, which ends this process by closing its input.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        serve(load(sys.argv[1], sys.argv[2]))
    except Exception as error:
        reply(error=f"{type(error).__name__}: {error}")
