"""What a run's options let the provider give the model without the guard seeing it."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..frameworks.entries import Entry
from ..frameworks.provider_tools import unseen_in_settings


def unseen_in_run(options: Mapping[str, Any]) -> Iterator[Entry]:
    """Takes the keyword arguments of `Runner.run`."""
    settings = getattr(options.get("run_config"), "model_settings", None)
    kept_by_provider = {"conversation": "Conversations" in type(options.get("session")).__name__}
    return unseen_in_settings({**options, **kept_by_provider, **(vars(settings) if settings else {})})
