import dataclasses
import inspect
import os
from pathlib import Path

import mantlet
import mantlet.agentdojo
import mantlet.langchain
import mantlet.openai_agents

RECORD = Path(__file__).with_name("public-api.txt")


def parameters_of(function):
    """Without types, which each Python prints in its own way."""
    bare = [
        each.replace(annotation=each.empty, default=each.empty if each.default is each.empty else ...)
        for each in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...")


def lines_of(name, value):
    if inspect.isfunction(value):
        return [name + parameters_of(value)]
    if not inspect.isclass(value):
        return [name]
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else []
    members = {
        key: member
        for owner in reversed(value.__mro__)
        if owner.__module__.startswith("mantlet")
        for key, member in vars(owner).items()
        if not key.startswith("_") or (key == "__init__" and not fields)
    } | {field.name: None for field in fields}
    return [name, *(line for key in sorted(members) for line in lines_of(f"{name}.{key}", members[key]))]


def test_has_the_public_api_that_is_recorded():
    text = "".join(
        f"{line}\n"
        for module in (mantlet, mantlet.agentdojo, mantlet.langchain, mantlet.openai_agents)
        for name in sorted(module.__all__)
        for line in lines_of(f"{module.__name__}.{name}", getattr(module, name))
    )
    if os.environ.get("UPDATE"):
        RECORD.write_text(text)
    assert text == RECORD.read_text()
