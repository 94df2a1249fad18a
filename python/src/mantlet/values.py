"""Turns Python values into JSON for the guard, and puts what it cut back into their own types."""

import copy
import dataclasses
import math
from collections import deque
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from pathlib import PurePath
from typing import Any
from uuid import UUID

from .errors import GuardError

# JavaScript would round a larger integer, and check a different number than the tool gets.
LARGEST_INTEGER = 2**53 - 1


def _is_model(value: object) -> bool:
    return hasattr(type(value), "model_copy")


def _members(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if _is_model(value):
        # Not model_dump, which leaves out excluded fields that the holder can still read.
        return {**vars(value), **(value.model_extra or {})}
    return None


def _scalar(value: Any) -> object:
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Decimal):
        if value.is_finite() and value == value.to_integral_value():
            value = int(value)
        else:
            return float(value) if value.is_finite() and Decimal(repr(float(value))) == value else str(value)
    if isinstance(value, int):
        return value if abs(value) <= LARGEST_INTEGER else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, bytes | bytearray):
        return value.decode("utf-8", "surrogateescape")
    if isinstance(value, date | time):
        return value.isoformat()
    is_url = hasattr(type(value), "unicode_string")  # pydantic's
    if is_url or isinstance(value, PurePath | UUID | timedelta | IPv4Address | IPv6Address):
        return str(value)
    # Its str() may show only a part of it, and the rest would go uninspected.
    raise GuardError(f"A value of type {type(value).__name__} cannot be inspected. Use text or plain data.")


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value)
    if (members := _members(value)) is not None:
        plain = {str(_plain(key)): _plain(member) for key, member in members.items()}
        if len(plain) < len(members):
            raise GuardError("Two keys of a mapping are the same as text, so it cannot be inspected.")
        return plain
    if isinstance(value, list | tuple | Set | deque):
        return [_plain(item) for item in value]
    return _scalar(value)


def to_json(value: object) -> Any:
    try:
        return _plain(value)
    except GuardError:
        raise
    except RecursionError:
        raise GuardError("A value contains itself, or is nested too deeply to be inspected.") from None
    except Exception as error:
        raise GuardError(f"A value could not be read ({type(error).__name__}).") from error


def _with_members(original: Any, members: dict[Any, Any]) -> Any:
    if isinstance(original, Mapping) or members.keys() != (_members(original) or {}).keys():
        return members
    if _is_model(original):
        return original.model_copy(update=members)
    if isinstance(original, tuple):
        return type(original)(**members)
    rebuilt = copy.copy(original)
    for name, member in members.items():
        object.__setattr__(rebuilt, name, member)  # It may be frozen.
    return rebuilt


def from_json(original: Any, sent: Any, seen: Any) -> Any:
    """`original`, which went to the guard as `sent`, with the changes in `seen`. It is never modified."""
    if seen == sent:
        return original
    if isinstance(sent, dict) and isinstance(seen, dict) and (members := _members(original)) is not None:
        kept = {
            key: from_json(member, sent[name], seen[name])
            for (key, member), name in zip(members.items(), sent, strict=True)
            if name in seen
        }
        return _with_members(original, kept | {name: seen[name] for name in seen if name not in sent})
    if isinstance(sent, list) and isinstance(seen, list) and len(sent) == len(seen):
        kind = next((each for each in (tuple, set, frozenset, deque) if isinstance(original, each)), list)
        return kind(map(from_json, original, sent, seen))
    if isinstance(original, bytes | bytearray) and isinstance(seen, str):
        return type(original)(seen.encode("utf-8", "surrogateescape"))
    return seen
