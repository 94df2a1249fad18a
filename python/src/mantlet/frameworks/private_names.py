"""The adapters need names that their frameworks do not promise to keep. Without one, nothing may run."""

from collections.abc import Mapping
from importlib.metadata import version

from ..errors import GuardError


def unsupported(package: str, why: str) -> GuardError:
    fix = "Upgrade Mantlet, or install the version that its test/python-requirements.txt names."
    return GuardError(f"Mantlet cannot guard this version of {package} ({version(package)}): {why}. {fix}")


def require_names(package: str, owner: object, *names: str) -> None:
    """They are the keys of a mapping, or the attributes of anything else."""
    for name in names:
        if not (name in owner if isinstance(owner, Mapping) else hasattr(owner, name)):
            raise unsupported(package, f"it has no {name}")


def import_failure(error: ImportError, extra: str) -> ImportError:
    fix = f'This adapter needs a version of its framework that it supports: pip install "./python[{extra}]"'
    return type(error)(f"{error}. {fix}", name=error.name)
