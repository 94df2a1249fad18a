"""Gives a session each part of a conversation once, although a framework passes all of it at every step."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, TypeVar, cast

from ..errors import HELD_NOTICE, GuardError
from ..results import Call, FilterResult
from ..session import Session
from ..untrusted import OPEN
from .authors import Authors, strings_in
from .entries import Entry, text_of
from .known_answers import is_known_answer, remember_answer
from .options import Settings
from .record import Json, Record, digest

T = TypeVar("T")

MAX_NAME_LENGTH = 1000
EDIT_NOTICE = "A person edited this call, so it ran with these arguments in place of yours:"
CUT_NOTICES = ("(Mantlet removed a suspected prompt injection here)", "(Mantlet withheld this content:")
HISTORY_WAS_LOST = "its earlier session was lost, and the conversation no longer has all that the model read"


@dataclass(frozen=True)
class Caller:
    """The call inside which a sub-agent runs."""

    conversation: "Conversation"
    call: Call


_caller: ContextVar[Caller | None] = ContextVar("mantlet_caller", default=None)


def key_of_call(call: Call) -> str:
    return digest(call.id, call.tool, call.args)


def _call_in(entry: Entry) -> Call:
    return Call(entry.call_id or "", entry.tool or "", entry.value)


def _keys_of(entries: Sequence[Entry]) -> Iterator[str]:
    """A second "yes" answers another proposal, so equal entries are numbered."""
    seen: Counter[str] = Counter()
    for each in entries:
        key = digest(each.kind, each.source, each.call_id, each.message_id, each.value)
        seen[key] += 1
        yield f"{key}.{seen[key]}"


def _add(keys: list[str], key: str) -> None:
    if key not in keys:
        keys.append(key)


class Conversation:
    """One agent's view of a session. A sub-agent has a view of its own, of its caller's session.

    If the server fails while it reads, it raises `GuardError`, so that the step can be repeated.
    """

    def __init__(
        self, settings: Settings, saved: Json | None, thread: str | None = None, name: str | None = None
    ) -> None:
        self.settings = settings
        self.caller = _caller.get()
        if self.caller and not saved:
            saved = replace(self.caller.conversation.record, tools={}, called=[]).to_json()
        self.record: Record = Record(**deepcopy(saved or {}))
        self._lost: Record | None = None
        session = self.caller.conversation.session if self.caller else self._continue(thread)
        self.session: Session = session or settings.open_session(
            (name or thread or "")[:MAX_NAME_LENGTH] or None
        )
        self.is_new = self.session.id != self.record.session
        """The session has not read this agent's conversation yet."""
        if self.is_new:
            old = self.record
            self._lost = old if saved else None
            self.record = Record(
                self.session.id, thread, written=old.written, untrusted=old.untrusted, nodes=old.nodes
            )
            if old.called:
                self.offer_tools("", old.called)

    def _continue(self, thread: str | None) -> Session | None:
        # A state that was copied to another thread may be another user's.
        if not self.record.session or self.record.thread != thread:
            return None
        session = self.settings.continue_session(self.record.session)
        try:
            session.status()
        except GuardError as error:
            if error.code != "session_not_found":
                raise
            return None
        return session

    @contextmanager
    def calling(self, call: Call) -> Iterator[None]:
        """Makes a guarded agent that runs in the block a sub-agent."""
        token = _caller.set(Caller(self, call))
        try:
            yield
        finally:
            _caller.reset(token)

    def read(self, entries: Sequence[Entry], is_rewritten: bool = False) -> None:
        """Gives the session the entries that it has not read, and puts back what the guard changes.

        `is_rewritten` says that the application may have changed the conversation, as at a hand-off.
        """
        record, earlier = self.record, self._lost or self.record
        keys = list(_keys_of(entries))
        calls = {key_of_call(_call_in(each)) for each in entries if each.kind == "call"}
        is_complete = set(earlier.read) <= set(keys) and set(earlier.checked) <= calls
        authors = Authors(
            earlier,
            prompt=strings_in(self.caller.call.args) if self.caller else None,
            may_have_summary=is_rewritten or not (is_complete or self._is_clean()),
        )
        known = {*record.read, *record.prompts}
        results = {each.call_id: each for each in entries if each.is_result}
        answer: str | None = None
        has_result = False
        for index, (entry, key) in enumerate(zip(entries, keys, strict=True)):
            if key not in known and not entry.is_read:
                if entry.kind == "call":
                    self._read_past_call(_call_in(entry), results.get(entry.call_id))
                elif entry.kind == "unseen":
                    self.record_unseen(entry.value)
                elif entry.kind == "answer":
                    self._read_answer(entry, key, has_result)
                elif source := authors.source_of(entries, keys, index):
                    # The user's yes applies to the answer that they saw, which is the one before it.
                    if source == "user" and answer is not None:
                        self.session.record_answer(answer)
                    self._read_content(replace(entry, source=source), key)
                    if source != entry.source:
                        _add(record.untrusted, key)
            if key not in known:
                is_prompt = entry.source == "system" and OPEN not in str(entry.value)
                (record.prompts if is_prompt else record.read).append(key)
            if key in record.cut and entry.put:
                entry.put(record.cut[key])
            if entry.kind == "answer":
                answer = entry.value
            elif entry.source == "user":
                answer, has_result = None, False
            has_result |= entry.is_result
        if self._lost and (self._lost.unseen or not is_complete):
            self.record_unseen(self._lost.unseen or HISTORY_WAS_LOST)
        self._lost = None

    def _is_clean(self) -> bool:
        return not self._lost and not self.session.status().tainted

    def _read_content(self, entry: Entry, key: str) -> None:
        content = entry.value
        if entry.is_result and (text := text_of(content)).startswith(HELD_NOTICE):
            # Its reason quotes the held call, so it must not count as the result of a trusted tool.
            content, entry = text.removeprefix(HELD_NOTICE), Entry("content", source="history")
        seen = self._filter(replace(entry, value=content))
        self.session._require_complete_history()
        if seen.content != content or self._without_id(entry.value) != entry.value:
            self.record.cut[key] = seen.content
        if entry.is_result and any(notice in str(content) for notice in CUT_NOTICES):
            self.record_unseen("an injection was cut from a result before this session began")

    def _read_answer(self, entry: Entry, key: str, has_result: bool) -> None:
        """If the results of its turn were dropped, an answer is all that is left of them."""
        if not has_result and not is_known_answer(self.record, entry.value):
            self._read_content(replace(entry, source="history"), key)
        if self.is_new and not self.caller:
            self.session.record_answer(entry.value)

    def _read_past_call(self, call: Call, result: Entry | None) -> None:
        if result and not result.is_read and key_of_call(call) not in self.record.checked:
            was_held = text_of(result.value).startswith((HELD_NOTICE, EDIT_NOTICE))
            self.session._check(call.tool, call.args, call.id or None, past="held" if was_held else "ran")

    def filter_result(self, entries: Iterable[Entry]) -> None:
        """Filters what a tool has just returned. The tool has run, so a failure only withholds it."""
        for entry in entries:
            if entry.kind == "unseen":
                continue  # Recorded when the conversation is next read.
            seen = self._filter(entry)
            if seen.content != entry.value and entry.put:
                entry.put(seen.content)

    def _filter(self, entry: Entry) -> FilterResult[Any]:
        content = self._without_id(entry.value)
        return self.session.filter_context(
            entry.source, content, tool=entry.tool, call_id=entry.call_id or None
        )

    def _without_id(self, content: Any) -> Any:
        """A tool may print the framework's state, which has the session's id."""
        if self.session.id not in str(content):
            return content
        return json.loads(json.dumps(content, default=str).replace(self.session.id, "(hidden)"))

    def seal(self, call_id: str, content: object) -> str:
        """Marks a result as one that this session has read."""
        return digest(self.session.id, call_id, content)

    def record_unseen(self, reason: str) -> None:
        if self.record.unseen is None:
            self.session.record_unseen(reason)
            self.record.unseen = reason

    def offer_tools(self, agent: str, definitions: Sequence[Json]) -> dict[str, Json]:
        """Registers the tools. Returns, by name, the description and schema of each that had a cut."""
        tools, keys = self.record.tools, {each["name"]: digest(each) for each in definitions}
        new = [each for each in definitions if tools.get(each["name"], ["", ""])[1] != keys[each["name"]]]
        # Two agents may each have a tool of one name. One agent's tool must not change.
        is_pinned = {each["name"]: tools.get(each["name"], [None])[0] == agent for each in new}
        for accept in (True, False):
            group = [each for each in new if is_pinned[each["name"]] != accept]
            registered = self.session.register_tools(group, accept=accept) if group else []
            for given, seen in zip(group, registered, strict=True):
                shown = {"description": seen.description, "inputSchema": seen.input_schema}
                if any(given.get(name) != value for name, value in shown.items()):
                    self.record.cut[keys[seen.name]] = shown
        tools.update({name: [agent, key] for name, key in keys.items()})
        return {name: self.record.cut[key] for name, key in keys.items() if key in self.record.cut}

    def note_reply(self, called: Sequence[Json] | None) -> None:
        """`called` has the definitions of the tools that the model's reply calls, if it makes any call."""
        self.record.called, self.record.is_working = list(called or ()), called is not None

    def check_text(self, text: str) -> str:
        """Returns that reply's text without leaking links."""
        if not text.strip():
            return text
        is_answer = not self.record.is_working and not self.caller
        shown = self.session.check_output(text, is_part=not is_answer).content
        _add(self.record.written, digest(shown))
        if is_answer:
            remember_answer(self.record, shown)
        elif self.record.is_working:
            with suppress(GuardError):  # Only a judge reads it.
                self.session.record_reasoning(text)
        return shown

    def check_data(self, answer: T) -> T:
        """The same for a structured answer."""
        seen = self.session.check_output(answer, is_part=True)
        if seen.withheld:
            raise GuardError(f"The agent's answer could not be checked. {seen.findings[0].reason}")
        return cast(T, seen.content)

    def note_checked(self, call: Call) -> None:
        _add(self.record.checked, key_of_call(call))
