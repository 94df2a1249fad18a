import os

import pytest
from support import CLI

from mantlet import Guard


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("MANTLET_")]:
            patch.delenv(name)
        patch.setenv("MANTLET_COMMAND", str(CLI))
        patch.chdir(tmp_path_factory.mktemp("work"))
        yield


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="session")
def guard(home):
    with Guard(home=home) as guard:
        yield guard
