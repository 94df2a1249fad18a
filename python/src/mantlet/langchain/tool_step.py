"""The guard's work around the calls of one reply, in a node that may run again after an interrupt."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace

from langchain_core.messages import BaseMessage, ToolCall
from langgraph.errors import GraphInterrupt
from langgraph.types import interrupt

from ..frameworks import reviews
from ..frameworks.conversation import Conversation, key_of_call
from ..frameworks.options import Settings
from ..frameworks.record import Json
from ..frameworks.reviews import Review
from . import questions
from .messages import Messages, to_call
from .notes import Notes
from .state import thread_id


class ToolStep:
    def __init__(
        self,
        settings: Settings,
        notes: Notes,
        record: Json | None,
        messages: Sequence[BaseMessage],
        reviewed: Mapping[str, Json] | None = None,
    ) -> None:
        self._notes, self._can_pause = notes.data, notes.saver is not None
        self.conversation = Conversation(settings, self._notes.get("record", record), thread_id())
        self.messages = messages
        if self.conversation.is_new:
            self.read_messages()
        known = self._notes.get("reviews", reviewed or {})
        self._reviews = {key: Review(**each) for key, each in known.items()}
        """By the digest of the call that the model made. After an edit, the review has other arguments."""

    def read_messages(self) -> None:
        self.conversation.read(Messages(self.conversation, self.messages).entries)

    def review(self, calls: Sequence[ToolCall]) -> dict[str, Json]:
        """Checks the calls in order, and interrupts until a person has answered for each that is an `ask`."""
        keys = [key_of_call(to_call(each)) for each in calls]
        try:
            for key, call in zip(keys, map(to_call, calls), strict=True):
                if key not in self._reviews:
                    self._reviews[key] = reviews.check(self.conversation, call, self._reviews.values())
                self.conversation.note_checked(call)
            self._skip_old_answers()
            while self._can_pause and (
                asking := [key for key in dict.fromkeys(keys) if self._is_asking(key)]
            ):
                self._ask(asking)
        finally:
            self._notes["record"] = self.conversation.record.to_json()
            self._notes["reviews"] = {key: asdict(each) for key, each in self._reviews.items()}
        for key in filter(self._is_asking, keys):
            # Without a checkpointer nobody can resume the call, so nobody should be left to approve it.
            self._reviews[key] = reviews.give_up(self.conversation, self._reviews[key])
        return {key: asdict(self._reviews[key]) for key in keys}

    def _is_asking(self, key: str) -> bool:
        return self._reviews[key].state == "asking"

    def _skip_old_answers(self) -> None:
        """LangGraph gives a node's answers again in order, and the notes already have their effect."""
        for skipped in range(self._notes.setdefault("answers", 0)):
            try:
                interrupt(None)
            except GraphInterrupt:
                self._notes["answers"] = skipped
                return

    def note_answers(self, count: int) -> None:
        """A tool that has finished took these answers for its own interrupts."""
        self._notes["answers"] += count

    def _ask(self, keys: list[str]) -> None:
        asking = [self._reviews[key] for key in keys]
        was_asked = self._notes.get("asked") == keys
        self._notes["asked"] = None
        try:
            answers = questions.ask(self.conversation, asking)
        except GraphInterrupt:
            # The graph was resumed with no answer of its own, so an operator may have given one.
            self._notes["asked"] = keys
            now = [reviews.refresh(self.conversation, each) for each in asking] if was_asked else asking
            if any(each.state == "asking" for each in now):
                now = [old if new.state == "approved" else new for old, new in zip(asking, now, strict=True)]
            if now == asking:
                raise
            self._notes["asked"] = None
        except Exception:
            self._notes["asked"] = keys if was_asked else None
            raise
        else:
            self._notes["answers"] += 1
            if not was_asked:
                return  # It answers some other question.
            now = [questions.apply(self.conversation, *each) for each in zip(asking, answers, strict=True)]
        self._reviews.update(zip(keys, now, strict=True))

    def admit(self, call: ToolCall) -> Review:
        """Whether a reviewed call may run now, and with which arguments."""
        key = key_of_call(to_call(call))
        if key in self._notes.setdefault("paused", []):
            self._notes["paused"].remove(key)
            return replace(self._reviews[key], state="allowed")
        return reviews.admit(self.conversation, self._reviews[key])

    @contextmanager
    def running(self, call: ToolCall, review: Review) -> Iterator[None]:
        try:
            with self.conversation.calling(review.call):
                yield
        except GraphInterrupt:
            # The tool itself waits, as for a sub-agent's held call. It needs no second approval.
            self._notes["paused"].append(key_of_call(to_call(call)))
            raise
