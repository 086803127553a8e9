import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

MEASURED = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def rng():
    return np.random.default_rng(2027)


@pytest.fixture
def measured():
    return MEASURED


def pytest_collection_modifyitems(config, items):
    if not MEASURED.is_dir():
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("measured")])
        items[:] = [item for item in items if not item.get_closest_marker("measured")]


def pytest_sessionfinish(session):
    if os.environ.get("CI") and session.config.pluginmanager.get_plugin("terminalreporter").stats.get(
        "skipped"
    ):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
