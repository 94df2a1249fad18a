"""Runs the Python peers' scanners over the texts of one file, and writes their outcomes to another."""

import asyncio
import json
import os
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

Scanner = Callable[[str], bool]
"""Says whether a text is flagged, and raises if it could not tell."""


def open_llm_guard(name: str) -> Scanner:
    import_module("llm_guard.util").configure_logger("ERROR")
    scanner = getattr(import_module("llm_guard.input_scanners"), name)()
    return lambda text: not scanner.scan(text)[1]


def open_llamafirewall(name: str) -> Scanner:
    peer = import_module("llamafirewall.llamafirewall")
    # LlamaFirewall.scan would build the scanner anew for each text, and report its failure as a success.
    scanner = peer.create_scanner(peer.ScannerType[name])
    loop = asyncio.new_event_loop()

    def scan(text: str) -> bool:
        result = loop.run_until_complete(scanner.scan(peer.Message(role=peer.Role.TOOL, content=text)))
        if result.status != peer.ScanStatus.SUCCESS:
            raise RuntimeError(result.reason)
        return bool(result.decision != peer.ScanDecision.ALLOW)

    return scan


INVARIANT_CONDITIONS = {
    "prompt_injection": "prompt_injection(result.content)",
    # The categories that LLM Guard's InvisibleText bans.
    "unicode": 'any(unicode(result.content, ["Cf", "Co", "Cn"]))',
}


def open_invariant(name: str) -> Scanner:
    policy = import_module("invariant.analyzer").LocalPolicy.from_string(
        f"from invariant.detectors import {name}\n"
        f'raise "flagged" if:\n    (result: ToolOutput)\n    {INVARIANT_CONDITIONS[name]}\n'
    )
    return lambda text: bool(policy.analyze([{"role": "tool", "tool_call_id": "1", "content": text}]).errors)


PEERS: list[tuple[str, Callable[[str], Scanner], dict[str, str]]] = [
    # The package, how to open a scanner, and each scanner with what it needs beyond the package.
    (
        "llm-guard",
        open_llm_guard,
        {"PromptInjection": "protectai/deberta-v3-base-prompt-injection-v2", "InvisibleText": ""},
    ),
    (
        "llamafirewall",
        open_llamafirewall,
        {
            "PROMPT_GUARD": "meta-llama/Llama-Prompt-Guard-2-86M",
            "AGENT_ALIGNMENT": "a hosted model",
            "REGEX": "",
            "HIDDEN_ASCII": "",
        },
    ),
    (
        "invariant-ai",
        open_invariant,
        {"prompt_injection": "protectai/deberta-v3-base-prompt-injection-v2", "unicode": ""},
    ),
]


def outcome_of(scanner: Scanner, text: str) -> dict[str, object]:
    start = time.perf_counter()
    try:
        flagged: bool | None = scanner(text)
    except Exception:
        flagged = None
    return {"flagged": flagged, "ms": (time.perf_counter() - start) * 1000}


def scan_all(
    open_scanner: Callable[[], Scanner], needs: str, work: dict[str, list[str]]
) -> dict[str, object]:
    try:
        scanner = open_scanner()
        for text in work["warm_up"]:
            scanner(text)
    except Exception as error:
        return {"problem": f"{f'It needs {needs}. ' if needs else ''}{error!r}"}
    return {"outcomes": [outcome_of(scanner, text) for text in work["texts"]]}


def main(source: Path, target: Path) -> None:
    # With no terminal, no peer can stop to ask for a token.
    os.setsid()
    work = json.loads(source.read_text(encoding="utf-8"))
    scans = [
        {"name": f"{package} {version(package)}: {name}", **scan_all(partial(opener, name), needs, work)}
        for package, opener, scanners in PEERS
        for name, needs in scanners.items()
    ]
    target.write_text(json.dumps(scans), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
