from pathlib import Path

import numpy as np
import pytest

from sources import gaussian_pair


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write_trace(rng):
    def write_trace(name, rows=1500, snr_db=20):
        Path(name).parent.mkdir(exist_ok=True)
        views = np.column_stack(gaussian_pair(rng, rows, snr_db))
        np.savetxt(name, views, delimiter=",", header="alice,bob", comments="")
        return name

    return write_trace
