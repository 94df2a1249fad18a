"""The steps around one call of a decorated function, which its sync and async wrappers share."""

import inspect
from collections.abc import Callable, Collection, Iterator
from typing import Any, TypeVar, cast
from uuid import uuid4

from .errors import CallHeldError, GuardError, ToolError
from .results import Decision
from .session import current, failed

T = TypeVar("T")

NO_SESSION = "No session is active. Call the tool inside `with guard.session(task):` or `session.activate()`."


class Tool:
    """A decorated function's name, description and parameters."""

    def __init__(self, function: Callable[..., object], name: str | None, ignore: Collection[str]) -> None:
        self.name = name or function.__name__
        self._signature = inspect.signature(function)
        names = list(self._signature.parameters)
        if unknown := set(ignore) - set(names):
            raise TypeError(f"{self.name} has no parameter to ignore named {', '.join(sorted(unknown))}.")
        self._ignored = {*ignore, *({"self", "cls"} & set(names[:1]))}
        parameters = self._signature.parameters.values()
        self._rest = next((each.name for each in parameters if each.kind is each.VAR_KEYWORD), None)
        shown = [each for each in names if each not in self._ignored and each != self._rest]
        self.definition = {
            "name": self.name,
            "description": inspect.getdoc(function),
            "inputSchema": {"type": "object", "properties": {each: {} for each in shown}},
        }

    def arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        named = {name: value for name, value in bound.arguments.items() if name not in self._ignored}
        # `**kwargs` are merged with the named arguments, unless one would hide a positional argument.
        if self._rest in named and not named[self._rest].keys() & named.keys():
            named.update(named.pop(self._rest))
        return named


def _shown_with(error: object, seen: set[int]) -> Iterator[object]:
    """All that a repr or a traceback of the exception shows."""
    if not isinstance(error, BaseException) or id(error) in seen:
        return
    seen.add(id(error))
    yield from (str(error), *error.args, *getattr(error, "__notes__", ()))
    earlier = error.__cause__ if error.__suppress_context__ else error.__context__
    grouped = getattr(error, "exceptions", ())
    for each in (earlier, *(grouped if isinstance(grouped, tuple) else ())):
        yield from _shown_with(each, seen)


class ToolCall:
    def __init__(self, tool: Tool, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._tool, self._args, self._id = tool, tool.arguments(args, kwargs), uuid4().hex
        session = current.get()
        if session is None:
            raise CallHeldError(failed(NO_SESSION))
        self.session = session

    def check(self) -> Decision:
        # The caller may have registered a fuller definition, which this one would count as changing.
        if not self.session.has_tool(self._tool.name):
            try:
                self.session.register_tools([self._tool.definition])
            except GuardError as error:
                return failed(error)
        return self.session.check_action(self._tool.name, self._args, call_id=self._id)

    def filter_result(self, result: T) -> T:
        seen = self.session.filter_context("tool", result, tool=self._tool.name, call_id=self._id)
        if seen.withheld:
            raise ToolError(f"The tool ran. {seen.content}")
        return cast(T, seen.content)

    def filter_error(self, error: Exception) -> Exception:
        """The exception itself, or a `ToolError` if any of its text had to be cut."""
        # From a guarded tool that this one called. A ToolError is read, since a tool may raise its own.
        if isinstance(error, CallHeldError):
            return error
        text = str(error)
        for part in _shown_with(error, set()):
            if isinstance(part, str) and part not in text:
                text += f"\n{part}"
        seen = self.session.filter_context("tool", text, tool=self._tool.name, call_id=self._id)
        return error if seen.content == text else ToolError(f"{type(error).__name__}: {seen.content}", error)
