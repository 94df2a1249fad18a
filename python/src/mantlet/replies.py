"""Reads the server's JSON. Anything of another shape raises, so that it is never taken for a verdict."""

from typing import Any, TypeVar, get_args

from .results import (
    Approval,
    ApprovalState,
    Decision,
    Evidence,
    FilterResult,
    Finding,
    Mode,
    Objection,
    RegisteredTool,
    Span,
    Status,
    Verdict,
)

T = TypeVar("T")


def _typed(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}")
    return value


def _one_of(value: Any, literal: object) -> Any:
    if value not in get_args(literal):
        raise ValueError("unknown value")
    return value


def _span(data: Any) -> Span:
    return Span(data["start"], data["end"])


def _findings(data: Any) -> tuple[Finding, ...]:
    return tuple(
        Finding(each["rule"], each["severity"], each["reason"], _span(each["span"]), each["excerpt"])
        for each in _typed(data, list)
    )


def _evidence(data: Any) -> Evidence:
    return Evidence(
        source=data["source"],
        argument=data.get("argument"),
        value=data.get("value"),
        tool=data.get("tool"),
        call_id=data.get("callId"),
        span=_span(data["span"]) if "span" in data else None,
        excerpt=data.get("excerpt"),
    )


def session_id(data: Any) -> str:
    return _typed(data["id"], str)


def filtered(data: Any) -> FilterResult[Any]:
    flagged, altered = _typed(data["flagged"], bool), _typed(data["altered"], bool)
    return FilterResult(data["content"], flagged, altered, _findings(data["findings"]))


def approval(data: Any) -> Approval:
    return Approval(_typed(data["id"], str), _one_of(data["state"], ApprovalState), data["expiresAt"] / 1000)


def decision(data: Any) -> Decision:
    return Decision(
        verdict=_one_of(data["verdict"], Verdict),
        layer=_typed(data["layer"], str),
        rule=_typed(data["rule"], str),
        reason=_typed(data["reason"], str),
        tier=_typed(data["tier"], str),
        evidence=tuple(map(_evidence, data["evidence"])),
        remedy=data.get("remedy"),
        shadow_verdict=data.get("shadowVerdict"),
        approval=approval(data["approval"]) if "approval" in data else None,
        objections=tuple(Objection(each["rule"], each["reason"]) for each in data.get("objections", ())),
        consequence=data.get("consequence"),
        policy_digest=data.get("policyDigest"),
    )


def tools(data: Any) -> list[RegisteredTool]:
    return [
        RegisteredTool(
            name=each["name"],
            description=each.get("description"),
            input_schema=each.get("inputSchema"),
            tier=each["tier"],
            findings=_findings(each["findings"]),
            changed=each["changed"],
        )
        for each in _typed(data["tools"], list)
    ]


def status(data: Any) -> Status:
    now = data["status"]
    mode = _one_of(data["mode"], Mode)
    return Status(mode, now["tainted"], now["degradation"], now["minimumTier"], now["drifting"])


def nothing(_data: Any) -> None:
    return None
