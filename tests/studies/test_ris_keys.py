import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from plsbench.air.ris import RisModel
from plsbench.base import InputError
from plsbench.studies import reproduce
from plsbench.studies.ris_keys.gap import secret_bits

WITHOUT_TORCH = """
import sys
from plsbench.console import main

status = main(sys.argv[1:])
sys.exit("torch" in sys.modules or status)
"""


def test_the_quick_study_needs_no_torch_and_finds_who_reads_the_bits(tmp_path):
    arguments = ["reproduce", "ris-keys", "--quick", "--json", "--out", tmp_path / "out"]
    summary = json.loads(subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH, *arguments]))
    assert summary["bob_agreement"] == pytest.approx(0.96, abs=0.025)
    assert summary["neural_eve_agreement"] == pytest.approx(0.5, abs=0.05)
    assert summary["algebraic_eve_agreement"] == pytest.approx(0.91, abs=0.03)
    assert summary["subspace_eve_agreement"] == pytest.approx(0.96, abs=0.025)
    assert summary["eve_noise_db"]["plane_wave"] < summary["eve_noise_db"]["subspace"] - 3
    holds = {claim["claim"]: claim["holds"] for claim in summary["claims"]}
    assert holds["The neural Eve only guesses (Fig. 11)"]
    assert not holds["An Eve who knows the formula cannot reconstruct the bits"]
    assert not holds["There is a mutual-information gap at 25 m (eq. 9)"]
    assert len(list(Path(summary["out"]).glob("*.pdf"))) == 12


def test_the_map_nears_the_bound_until_distortion_swamps_it():
    near = RisModel(distance_m=5)
    assert secret_bits(near) == pytest.approx(np.log2(8.5) / 2, abs=0.01)
    assert secret_bits(near.at_snr(28), distortion_db=-40) == pytest.approx(1.4, abs=0.1)
    assert secret_bits(near, distortion_db=-40) == secret_bits(RisModel()) == 0


def test_a_folder_that_training_did_not_finish_is_refused(tmp_path):
    with pytest.raises(InputError, match="train ris-generators finished"):
        reproduce("ris-keys", tmp_path / "out", data=tmp_path)
