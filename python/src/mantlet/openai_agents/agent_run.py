"""One run of an agent, through its hand-offs. Its methods make requests, so they are called in a thread."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import asdict
from typing import Any

from ..frameworks import reviews
from ..frameworks.conversation import Conversation
from ..frameworks.entries import Entry
from ..frameworks.options import Settings
from ..frameworks.record import Json
from ..frameworks.reviews import Review
from ..results import Call
from .items import Items, call_in, is_message, provider_entries, to_json

current_run: ContextVar["AgentRun | None"] = ContextVar("mantlet_agent_run", default=None)


class AgentRun:
    def __init__(self, settings: Settings, saved: Json | None = None, name: str | None = None) -> None:
        saved = saved or {}
        self.settings = settings
        self.reviews = {id: Review(**each) for id, each in saved.get("reviews", {}).items()}
        """The calls of the last reply, by id."""
        self.sub_runs = {id: AgentRun(settings, each) for id, each in saved.get("sub_runs", {}).items()}
        """The agents that those calls run as tools."""
        self.shown_to_application = {id for id, each in self.reviews.items() if each.state == "asking"}
        self.needs_own_approval: set[str] = set(saved.get("needs_own_approval", ()))
        """The calls for which the tool's own `needs_approval` asks too."""
        self.tools: list[Any] = []
        self.offered_by: object = None
        self.unseen: list[Entry] = []
        self.has_read_input = False
        self.is_handed_over = False
        self.resume: Callable[[], None] | None = None
        """What must still be done before a stored run goes on."""
        self._definitions: dict[str, Json] = {}
        self._record: Json | None = saved.get("record")
        self._name = name
        self._conversation: Conversation | None = None
        self._lock = threading.Lock()

    @property
    def conversation(self) -> Conversation:
        with self._lock:
            self._conversation = self._conversation or Conversation(
                self.settings, self._record, name=self._name
            )
            return self._conversation

    def to_json(self) -> Json:
        """Users' stored runs hold it, so its field names must stay."""
        return {
            "record": self._conversation.record.to_json() if self._conversation else self._record,
            "reviews": {id: asdict(each) for id, each in self.reviews.items()},
            "needs_own_approval": sorted(self.needs_own_approval),
            "sub_runs": {id: each.to_json() for id, each in self.sub_runs.items()},
        }

    def with_sub_runs(self) -> Iterator["AgentRun"]:
        yield self
        for each in self.sub_runs.values():
            yield from each.with_sub_runs()

    def offer_tools(self, agent: str, definitions: Sequence[Json]) -> Mapping[str, Json]:
        self._definitions = {each["name"]: each for each in definitions}
        return self.conversation.offer_tools(agent, definitions)

    def read(self, instructions: str | None, input: Sequence[Any]) -> tuple[str | None, list[Any]]:
        """Returns both as the model may see them."""
        items, shown = Items(input, {id: each.tool for id, each in self.reviews.items()}), [instructions]
        notices = {(id, each.notice) for id, each in self.reviews.items() if each.state == "held"}
        for each in items.entries:
            each.is_read = each.is_result and (each.call_id, str(each.value)) in notices
        system = Entry("content", instructions, "system", put=shown.append, is_instructions=True)
        self.conversation.read([*[system] * bool(instructions), *items.entries], self.is_handed_over)
        self.is_handed_over = False
        for each in self.unseen:
            self.conversation.record_unseen(each.value)
        return shown[-1], items.shown

    def check_reply(self, output: Sequence[Any], hand_offs: set[str]) -> None:
        """Removes leaking links in place, and checks the calls in order, before any of them runs."""
        conversation, items = self.conversation, [to_json(each) for each in output]
        for each in (entry for item in items for entry in provider_entries(item)):
            if each.kind == "unseen":
                conversation.record_unseen(each.value)
        calls = list(filter(None, map(call_in, items)))
        called = [self._definitions[each.tool] for each in calls if each.tool in self._definitions]
        conversation.note_reply(called if calls else None)
        for message, item in zip(output, items, strict=True):
            for part in getattr(message, "content", ()) if is_message(item) else ():
                if part.type == "output_text":
                    part.text = conversation.check_text(part.text)
        self.reviews, self.sub_runs = {}, {}
        self.shown_to_application, self.needs_own_approval = set(), set()
        for call in calls:
            if call.tool in hand_offs or self.review_of(call):
                continue
            review = reviews.check(conversation, call, self.reviews.values())
            conversation.note_checked(call)
            is_ambiguous = call.id in self.reviews and self.reviews[call.id].call != call
            self.reviews[call.id] = review.held("Another call has the same id.") if is_ambiguous else review

    def admit(self, call_id: str) -> Review:
        """The SDK is about to run this call. Returns it as allowed or held."""
        conversation = self.conversation
        review = self.reviews.get(call_id) or Review(
            "held", call_id, "", None, "The guard never saw this call."
        )
        # `always_approve` takes a later call past the SDK's approval step, though nobody has seen it.
        if review.state == "asking" and call_id in self.shown_to_application:
            review = reviews.approve(conversation, review)
        if review.state == "asking":
            review = reviews.give_up(conversation, review)
        self.reviews[call_id] = reviews.admit(conversation, review)
        return self.reviews[call_id]

    def review_of(self, call: Call | None) -> Review | None:
        review = self.reviews.get(call.id) if call else None
        return review if review and review.call == call else None
