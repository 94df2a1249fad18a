"""The same guard for asyncio. Each request runs in a thread, so it fails closed in the same way."""

import asyncio
import os
import time
from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from contextvars import copy_context
from functools import partial
from typing import Any, ParamSpec, TypeVar

from .command import Command
from .guard import Guard
from .results import ApprovalState, Decision, FilterResult, Mode, RegisteredTool, Source, Status
from .session import POLL_SECONDS, Session

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    # A slow server would use up the event loop's small default pool.
    pool = ThreadPoolExecutor(1, "mantlet")
    try:
        return await asyncio.wrap_future(pool.submit(copy_context().run, partial(function, *args, **kwargs)))
    finally:
        pool.shutdown(wait=False)


class AsyncSession:
    """As `Session`, from `AsyncGuard.session`."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._exits = ExitStack()
        self.id = session.id

    async def filter_context(
        self, source: Source, content: T, *, tool: str | None = None, call_id: str | None = None
    ) -> FilterResult[T]:
        # If this is cancelled, a later check could overtake its thread.
        with self._session._posting():
            return await in_thread(self._session.filter_context, source, content, tool=tool, call_id=call_id)

    async def check_action(self, tool: str, args: object = None, *, call_id: str | None = None) -> Decision:
        return await in_thread(self._session.check_action, tool, args, call_id=call_id)

    async def check_output(self, answer: T, *, is_part: bool = False) -> FilterResult[T]:
        return await in_thread(self._session.check_output, answer, is_part=is_part)

    async def register_tools(
        self, tools: Iterable[Mapping[str, object]], *, accept: bool = False
    ) -> list[RegisteredTool]:
        with self._session._posting():
            return await in_thread(self._session.register_tools, tools, accept=accept)

    async def record_answer(self, text: str) -> None:
        await in_thread(self._session.record_answer, text)

    async def record_reasoning(self, text: str) -> None:
        await in_thread(self._session.record_reasoning, text)

    async def record_unseen(self, reason: str) -> None:
        with self._session._posting():
            await in_thread(self._session.record_unseen, reason)

    async def status(self) -> Status:
        return await in_thread(self._session.status)

    async def approval_state(self, decision: Decision) -> ApprovalState | None:
        return await in_thread(self._session.approval_state, decision)

    async def wait_for_approval(self, decision: Decision, timeout: float = 600) -> bool:
        # Polled from here, so that cancelling ends it.
        end = time.monotonic() + timeout
        while (state := await self.approval_state(decision)) == "pending" and time.monotonic() < end:
            await asyncio.sleep(POLL_SECONDS)
        return state == "approved"

    def has_tool(self, name: str) -> bool:
        return self._session.has_tool(name)

    def activate(self) -> AbstractContextManager[None]:
        return self._session.activate()

    async def close(self) -> None:
        await in_thread(self._session.close)

    async def __aenter__(self) -> "AsyncSession":
        self._exits.enter_context(self.activate())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._exits.close()
        await self.close()


class OpeningSession:
    """Await it, or use it in `async with`."""

    def __init__(self, open_session: Callable[[], Session]) -> None:
        self._open_session = open_session

    def __await__(self) -> Generator[Any, None, AsyncSession]:
        return AsyncSession((yield from in_thread(self._open_session).__await__()))

    async def __aenter__(self) -> AsyncSession:
        self._session = await self
        return await self._session.__aenter__()

    async def __aexit__(self, *_: object) -> None:
        await self._session.__aexit__()


class AsyncGuard:
    """As `Guard`. It is bound to no event loop, so it can be made at module level."""

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        mode: Mode | None = None,
        config: str | os.PathLike[str] | None = None,
        home: str | os.PathLike[str] | None = None,
        command: Command | None = None,
        timeout: float = 60,
    ) -> None:
        self._guard = Guard(
            url, token=token, mode=mode, config=config, home=home, command=command, timeout=timeout
        )

    def session(
        self,
        task: str | None = None,
        *,
        name: str | None = None,
        workspace: str | os.PathLike[str] | None = None,
    ) -> OpeningSession:
        return OpeningSession(partial(self._guard.session, task, name=name, workspace=workspace))

    async def check_once(self, task: str, tool: str, args: object = None) -> Decision:
        return await in_thread(self._guard.check_once, task, tool, args)

    async def close(self) -> None:
        await in_thread(self._guard.close)

    async def __aenter__(self) -> "AsyncGuard":
        await in_thread(self._guard.__enter__)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
