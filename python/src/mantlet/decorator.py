import functools
import inspect
from collections.abc import Awaitable, Callable, Collection
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

from .async_guard import AsyncSession, in_thread
from .errors import CallHeldError
from .tool_call import Tool, ToolCall

P = ParamSpec("P")
R = TypeVar("R")


class ToolDecorator(Protocol):
    def __call__(self, function: Callable[P, R], /) -> Callable[P, R]: ...


def _guard_sync(function: Callable[..., Any], described: Tool, wait: float) -> Callable[..., Any]:
    def guarded(*args: Any, **kwargs: Any) -> Any:
        call = ToolCall(described, args, kwargs)
        decision = call.check()
        if wait and call.session.wait_for_approval(decision, wait):
            decision = call.check()
        if not decision.allowed:
            raise CallHeldError(decision)
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            failure = call.filter_error(error)
        else:
            return call.filter_result(result)
        # Raised outside the `except`, or a traceback would show the unfiltered exception as its context.
        raise failure

    return guarded


def _guard_async(function: Callable[..., Awaitable[Any]], described: Tool, wait: float) -> Callable[..., Any]:
    async def guarded(*args: Any, **kwargs: Any) -> Any:
        call = ToolCall(described, args, kwargs)
        decision = await in_thread(call.check)
        if wait and await AsyncSession(call.session).wait_for_approval(decision, wait):
            decision = await in_thread(call.check)
        if not decision.allowed:
            raise CallHeldError(decision)
        try:
            result = await function(*args, **kwargs)
        except Exception as error:
            failure = await in_thread(call.filter_error, error)
        else:
            return await in_thread(call.filter_result, result)
        raise failure

    return guarded


@overload
def tool(function: Callable[P, R], /) -> Callable[P, R]: ...
@overload
def tool(*, name: str | None = None, ignore: Collection[str] = (), wait: float = 0) -> ToolDecorator: ...
def tool(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    ignore: Collection[str] = (),
    wait: float = 0,
) -> Any:
    """Checks each call in the active session, and filters its result. A held call raises `CallHeldError`.

    `name` replaces the function's own. `ignore` names parameters that the model does not supply, such as a
    framework's context. `wait` is the seconds for which an `ask` waits for a person.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("What a generator yields cannot be inspected. Return a list.")
        wrap = _guard_async if inspect.iscoroutinefunction(function) else _guard_sync
        guarded = wrap(cast(Any, function), Tool(function, name, ignore), wait)
        return functools.wraps(function)(guarded)

    return decorate if function is None else decorate(function)
