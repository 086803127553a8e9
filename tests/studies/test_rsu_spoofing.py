import json
import subprocess
import sys

import numpy as np
import pytest

from plsbench.air.road import RoadScene, detector_for, load_attacker
from plsbench.base import ignore_progress
from plsbench.studies import Study
from plsbench.studies.rsu_spoofing.physics import recorded_vehicles
from plsbench.traces.page import Page

WITHOUT_TORCH = "import sys; from plsbench.console import main; sys.exit(main() or 'torch' in sys.modules)"


def test_the_quick_study_meets_its_targets_without_torch(tmp_path):
    line = [
        sys.executable,
        "-c",
        WITHOUT_TORCH,
        "reproduce",
        "rsu-spoofing",
        "--quick",
        "--json",
        f"--out={tmp_path / 'study'}",
    ]
    summary = json.loads(subprocess.run(line, stdout=subprocess.PIPE, check=True).stdout)
    assert (summary["honest_tracks"], summary["spoofed_tracks"]) == (120, 120)
    assert min(summary["stl_accuracy"], summary["untightened_stl_accuracy"]) >= 0.74
    assert summary["fused_accuracy"] >= max(0.97, summary["benchmark_accuracy"])
    assert summary["doppler_radar"]["honest"] <= 0.005
    assert summary["doppler_radar"]["400 Hz"] > 0.99
    holds = {claim["paper"]: claim["holds"] for claim in summary["claims"]}
    assert (holds["none"], holds["92°"], holds["28% in 25 slots"]) == (False, False, True)
    assert sorted(path.name[:5] for path in (tmp_path / "study").glob("*.pdf")) == [
        f"fig{n:02}" for n in range(7, 13)
    ]


@pytest.mark.measured
def test_ngsim_vehicles_pass_and_their_spoofers_do_not(measured, tmp_path):
    scene, study = RoadScene(), Study(Page(tmp_path, "test"), True, 0, None, ignore_progress)
    attackers = {"smooth": load_attacker("smooth")}  # the one whom the fewest tests catch
    path, detector = measured / "ngsim" / "us101.mat", detector_for(scene, "rsu-detector")
    figures = recorded_vehicles(study, path, scene, detector, attackers, np.random.default_rng(0))
    assert figures["honest"]["scored"] > 500
    assert figures["honest"]["alarms"] <= 0.02
    assert figures["smooth"]["scored"] > 120
    assert figures["smooth"]["alarms"] >= 0.9
