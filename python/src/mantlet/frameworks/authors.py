"""Summaries and sub-agents' prompts come in the user's and the system's roles, and get no authority."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..results import Source
from .entries import Entry
from .record import Record, digest

# A person may well type a shorter text, such as "Go on", that a model has also written.
MIN_DISTINCTIVE_LENGTH = 20
MIN_ARGUMENT_LENGTH = 4


def strings_in(args: object) -> list[str]:
    """The texts in a call's arguments, which may be JSON text."""
    if isinstance(args, str):
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(args), dict):
                return [args, *strings_in(parsed)]
        return [args]
    members = args.values() if isinstance(args, Mapping) else args if isinstance(args, list) else ()
    return [text for member in members for text in strings_in(member)]


@dataclass
class Authors:
    record: Record
    prompt: list[str] | None
    """For a sub-agent, the texts that its caller's model wrote for it."""
    may_have_summary: bool
    """As when the session is tainted, and messages have left the conversation."""

    def source_of(self, entries: Sequence[Entry], keys: Sequence[str], index: int) -> Source | None:
        """`None` for what the model wrote itself, from content that the session has read."""
        entry, key, record = entries[index], keys[index], self.record
        if entry.source not in ("user", "system"):
            return entry.source
        text = str(entry.value)
        if self.prompt is not None:
            if text in self.prompt:
                return None
            has_argument = any(len(each) >= MIN_ARGUMENT_LENGTH and each in text for each in self.prompt)
            return "agent" if entry.source == "user" or has_argument else "system"
        is_models = len(text) >= MIN_DISTINCTIVE_LENGTH and digest(text) in record.written
        if is_models or key in record.untrusted:
            return "agent"
        if not self.may_have_summary or entry.is_instructions or key in record.read or key in record.prompts:
            return entry.source
        # The user's new message comes last, and not while the agent is still at work.
        is_last = all(each.kind == "unseen" or each.source == "retrieved" for each in entries[index + 1 :])
        return "user" if entry.source == "user" and is_last and not record.is_working else "history"
