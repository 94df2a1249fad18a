"""Where a graph keeps its session."""

import re
from typing import Annotated, Any

from langgraph.config import get_config
from langgraph.graph import MessagesState
from typing_extensions import NotRequired

from ..errors import GuardError
from ..frameworks.private_names import require_names
from ..frameworks.record import Json, merge_records

KEY = "mantlet"


class GuardState(MessagesState):
    """`MessagesState` with the guard's session. Use it, or a subclass, for a graph of your own."""

    mantlet: NotRequired[Annotated[Json, merge_records]]


def thread_id() -> str | None:
    thread = get_config().get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def node_path() -> str:
    """The running node with the graphs around it, the same at every step."""
    return re.sub(r":[^|]*", "", get_config()["configurable"].get("checkpoint_ns", ""))


def read_state(key: str) -> Any:
    """LangGraph has no public way for a runnable inside a node to read the state or to write it."""
    try:
        config = get_config()["configurable"]
        if "checkpoint_ns" in config:
            require_names("langgraph", config, "__pregel_read", "__pregel_send")
        return config["__pregel_read"](key, True)
    except (KeyError, RuntimeError):
        fix = "Run it in a node of a graph whose state is mantlet.langchain.GuardState, or a subclass of it."
        raise GuardError(f'The guard needs "{key}" in the state of a running graph. {fix}') from None


def write_record(record: Json) -> None:
    get_config()["configurable"]["__pregel_send"]([(KEY, record)])
