"""What an adapter stores with the framework's state, so that any process can go on with the session."""

import hashlib
import json
import time
from dataclasses import asdict, dataclass, field
from typing import Any

Json = dict[str, Any]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:24]


@dataclass
class Record:
    """Users' checkpoints hold it, so its field names must stay. Each list is a set of digests."""

    session: str = ""
    thread: str | None = None
    opened_at: float = field(default_factory=time.time)
    read: list[str] = field(default_factory=list)
    """What the session has read of the conversation."""
    prompts: list[str] = field(default_factory=list)
    """The system prompts that it has read. These may change without any history being lost."""
    checked: list[str] = field(default_factory=list)
    """The calls that it checked before they ran."""
    written: list[str] = field(default_factory=list)
    """The texts that a model wrote in it."""
    untrusted: list[str] = field(default_factory=list)
    """The messages in the user's or the system's role that someone else wrote."""
    nodes: list[str] = field(default_factory=list)
    """The nodes of a graph that have called a model."""
    cut: Json = field(default_factory=dict)
    """By digest, what the model sees in place of content that the guard changed."""
    tools: dict[str, list[str]] = field(default_factory=dict)
    """By name, the agent that offered a tool, and the digest of its definition."""
    called: list[Json] = field(default_factory=list)
    """The definitions of the tools that the last reply calls. They are not in the messages."""
    is_working: bool = False
    """The last reply made calls, so the agent's turn has not ended."""
    unseen: str | None = None
    """Why the model has content that the guard never saw."""

    def to_json(self) -> Json:
        return asdict(self)


def merge_records(old: Json, new: Json) -> Json:
    """Parallel branches each save a copy. Of two sessions the later is kept: it reads the rest."""
    if not old or not new or old["session"] != new["session"]:
        return max(new, old, key=lambda each: each.get("opened_at", 0))
    merged = {**new, "unseen": old["unseen"] or new["unseen"]}
    for name in ("read", "prompts", "checked", "written", "untrusted", "nodes"):
        merged[name] = list(dict.fromkeys(old[name] + new[name]))
    return merged | {name: old[name] | new[name] for name in ("cut", "tools")}
