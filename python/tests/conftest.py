import os

import pytest
from support import CLI, Operator, serve

from mantlet import Guard


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("MANTLET_", "LANGSMITH_", "LANGCHAIN_"))
        ]:
            patch.delenv(name)
        patch.setenv("MANTLET_COMMAND", str(CLI))
        patch.setenv("LANGSMITH_TRACING", "false")
        patch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="session")
def guard(home):
    with Guard(home=home) as guard:
        yield guard


@pytest.fixture(scope="session")
def operator(tmp_path_factory):
    """A shared server, whose policy denies the tool `wipe`, and trusts what `send_email` returns."""
    folder = tmp_path_factory.mktemp("shared")
    (folder / "mantlet.yaml").write_text(
        "version: 1\nguard: {tools: {wipe: {verdict: deny}}, trustedSources: [send_*]}"
    )
    flags = "--config", folder / "mantlet.yaml", "--home", folder
    with serve(*flags, env={"MANTLET_APPROVER_SECRET": Operator.SECRET}) as (url, _):
        yield Operator(url)


@pytest.fixture(scope="session")
def shadow_guard(tmp_path_factory):
    with Guard(mode="shadow", home=tmp_path_factory.mktemp("shadow")) as guard:
        yield guard
