import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypedDict, get_args

from ..async_guard import AsyncGuard
from ..guard import Guard, shared_guard
from ..results import Call, Decision
from ..session import Session

OnAsk = Literal["request", "operator", "hold"]


class Options(TypedDict, total=False):
    """The keyword arguments that every adapter takes."""

    on_ask: OnAsk
    on_decision: Callable[[Call, Decision], object]
    workspace: str | os.PathLike[str]


@dataclass(frozen=True)
class Settings:
    guard: Guard | AsyncGuard | None
    on_ask: OnAsk = "request"
    on_decision: Callable[[Call, Decision], object] | None = None
    workspace: str | os.PathLike[str] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.guard, Guard | AsyncGuard | None):
            raise TypeError(f"guard must be a mantlet.Guard, not {type(self.guard).__name__}.")
        if self.on_ask not in get_args(OnAsk):
            raise ValueError(f'on_ask must be "request", "operator" or "hold", not {self.on_ask!r}.')

    def open_session(self, name: str | None) -> Session:
        return self._guard().session(name=name, workspace=self.workspace)

    def continue_session(self, id: str) -> Session:
        return Session(self._guard()._connect(), None, id=id)

    def _guard(self) -> Guard:
        return self.guard._guard if isinstance(self.guard, AsyncGuard) else self.guard or shared_guard()
