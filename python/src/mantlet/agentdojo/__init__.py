"""Mantlet as a defense for an AgentDojo pipeline."""

from importlib.util import find_spec

if find_spec("agentdojo") is None:
    raise ImportError("This needs AgentDojo. In Mantlet's checkout, run: pip install './python[agentdojo]'")

from .defense import MantletDefense

__all__ = ["MantletDefense"]
