import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import quote

from . import replies
from .client import Client
from .errors import GuardError
from .results import (
    ApprovalState,
    Decision,
    FilterResult,
    Finding,
    Objection,
    RegisteredTool,
    Source,
    Span,
    Status,
)
from .values import from_json, to_json

T = TypeVar("T")

log = logging.getLogger("mantlet")
current: ContextVar["Session | None"] = ContextVar("mantlet_session", default=None)

POLL_SECONDS = 0.25


def failed(why: object) -> Decision:
    """The one verdict that does not come from the server."""
    log.warning("A call was held, because the check failed: %s", why)
    remedy = "Allowed once the failure is fixed."
    rule, reason = "guard.error", f"The check failed: {why}"
    objections = (Objection(rule, reason),)
    return Decision("deny", "guard", rule, reason, "write", remedy=remedy, objections=objections)


def _withheld(error: GuardError) -> FilterResult[Any]:
    log.warning("Content was withheld: %s", error)
    finding = Finding("inform.error", "high", str(error), Span(0, 0), "")
    return FilterResult(f"(Mantlet withheld this content: {error})", True, True, (finding,))


def _given(**fields: object) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def _with_long_integers(tool: RegisteredTool, given: dict[str, object], sent: Any) -> RegisteredTool:
    """Long integers were sent as text, but in a schema's `maximum` or `enum` they must be numbers."""
    schema = from_json(given.get("inputSchema"), sent.get("inputSchema"), tool.input_schema)
    return replace(tool, input_schema=schema)


class Session:
    """One conversation, from `Guard.session`. Threads may share it.

    As a context manager it is the session of every `@tool` in the block, and closes at the end.
    """

    def __init__(
        self, client: Client, name: str | None, workspace: str | None = None, *, id: str | None = None
    ) -> None:
        self._client = client
        options = _given(name=name, workspace=workspace)
        self.id = id or client.request("POST", "/sessions", replies.session_id, options)
        """Whoever has it can speak as the user, so keep it from the model."""
        self._path = f"/sessions/{quote(self.id, safe='')}"
        self._tools: set[str] = set()
        self._missed: GuardError | None = None
        self._is_closed = False
        self._exits = ExitStack()

    def filter_context(
        self, source: Source, content: T, *, tool: str | None = None, call_id: str | None = None
    ) -> FilterResult[T]:
        """Inspects content before the model sees it.

        If that fails the content is withheld, and every later call is held: the server does not know of it.
        """
        try:
            with self._posting():
                return self._filter("/context", content, _given(source=source, tool=tool, callId=call_id))
        except GuardError as error:
            return _withheld(error)

    def check_action(self, tool: str, args: object = None, *, call_id: str | None = None) -> Decision:
        """Judges a call, whose `args` are an object or its JSON text. Never raises: a failure is a `deny`."""
        try:
            return self._check(tool, args, call_id)
        except Exception as error:
            return failed(error)

    def check_output(self, answer: T, *, is_part: bool = False) -> FilterResult[T]:
        """Removes from the agent's answer the links that could leak data, or withholds it on a failure.

        It also records the answer, unless that `is_part` of one: then give the whole to `record_answer`.
        """
        try:
            self._require_complete_history()
            return self._filter("/output", answer, {"isPart": True} if is_part else {})
        except GuardError as error:
            return _withheld(error)

    def register_tools(
        self, tools: Iterable[Mapping[str, object]], *, accept: bool = False
    ) -> list[RegisteredTool]:
        """Scans and pins `{name, description, inputSchema, annotations}`, and returns what the model may see.

        `accept` pins a changed definition anew.
        """
        with self._posting():
            given = [_given(**each) for each in tools]
            sent = to_json(given)
            registered = self._request("POST", "/tools", replies.tools, {"tools": sent, "accept": accept})
        self._tools.update(each.name for each in registered)
        return [_with_long_integers(*each) for each in zip(registered, given, sent, strict=True)]

    def has_tool(self, name: str) -> bool:
        """Whether a tool of this name was registered."""
        return name in self._tools

    def record_answer(self, text: str) -> None:
        """Records what the agent said to the user. The user's next yes or no applies to what it proposed."""
        self._request("POST", "/answer", replies.nothing, {"text": text})

    def record_reasoning(self, text: str) -> None:
        """Keeps the agent's own steps for a judge."""
        self._request("POST", "/reasoning", replies.nothing, {"text": text})

    def record_unseen(self, reason: str) -> None:
        """Says that the model has content that the guard never saw, or that an earlier session was lost.

        From then on a call that crosses is held, unless the user asked for it and named its targets.
        `reason` completes "because", as in "the provider searched the web".
        """
        with self._posting():
            self._request("POST", "/unseen", replies.nothing, {"reason": reason})

    def status(self) -> Status:
        return self._request("GET", "", replies.status)

    def approval_state(self, decision: Decision) -> ApprovalState | None:
        """The state of a held call's approval. `None` if it has none, or the server cannot say."""
        if decision.approval is None:
            return None
        try:
            return self._approval_state(decision.approval.id)
        except GuardError as error:
            log.warning("An approval could not be read: %s", error)
            return None

    def wait_for_approval(self, decision: Decision, timeout: float = 600) -> bool:
        """Whether a person approved in time. If so, check the call again: that spends the approval."""
        end = time.monotonic() + timeout
        while (state := self.approval_state(decision)) == "pending" and time.monotonic() < end:
            time.sleep(POLL_SECONDS)
        return state == "approved"

    @contextmanager
    def activate(self) -> Iterator[None]:
        """Makes this the session of every `@tool` in the block, and leaves it open."""
        token = current.set(self)
        try:
            yield
        finally:
            # Some frameworks leave a block in another context than they entered it in.
            with suppress(ValueError):
                current.reset(token)

    def close(self) -> None:
        """Ends the session. Its decisions stay in the server's store."""
        if not self._is_closed:
            self._is_closed = True
            with suppress(GuardError):  # It expires by itself.
                self._client.request("DELETE", self._path, replies.nothing)

    def __enter__(self) -> "Session":
        self._exits.enter_context(self.activate())
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()
        self.close()

    @contextmanager
    def _posting(self) -> Iterator[None]:
        """However the block fails, even by an interrupt, the server may not know what the model has read."""
        try:
            yield
        except BaseException as error:
            why = f"Its request ended with {type(error).__name__}."
            self._missed = error if isinstance(error, GuardError) else GuardError(why)
            raise

    def _require_complete_history(self) -> None:
        if self._missed:
            raise GuardError(f"Earlier content in this session could not be inspected. {self._missed}")

    def _check(
        self,
        tool: str,
        args: object,
        call_id: str | None,
        past: str | None = None,
        approved: str | None = None,
    ) -> Decision:
        self._require_complete_history()
        call = _given(id=call_id, tool=tool, args=to_json(args), past=past, approved=approved)
        decision = self._request("POST", "/actions", replies.decision, call)
        self._require_complete_history()  # Another thread may have failed meanwhile.
        return decision

    def _approval_state(self, approval_id: str) -> ApprovalState:
        return self._request("GET", f"/approvals/{quote(approval_id, safe='')}", replies.approval).state

    def _withdraw(self, approval_id: str) -> None:
        self._request("DELETE", f"/approvals/{quote(approval_id, safe='')}", replies.nothing)

    def _filter(self, path: str, content: T, origin: dict[str, object]) -> FilterResult[T]:
        sent = to_json(content)

        def read(data: Any) -> FilterResult[T]:
            result = replies.filtered(data)
            if result.withheld:
                return result
            return replace(result, content=from_json(content, sent, result.content))

        return self._request("POST", path, read, {**origin, "content": sent})

    def _request(self, method: str, path: str, read: Callable[[Any], T], body: object = None) -> T:
        if self._is_closed:
            raise GuardError("The session is closed.")
        return self._client.request(method, self._path + path, read, body)
