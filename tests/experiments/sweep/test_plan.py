import json
import re
import shutil
from pathlib import Path

import pytest

from plsbench.base import InputError
from plsbench.console import main
from plsbench.experiments.sweep.plan import load_sweep
from plsbench.experiments.toml_files import shipped_text
from plsbench.models.runtime import shipped_path

DOCS = Path(__file__).parents[3] / "docs" / "sweep.md"


def from_text(text, **options):
    Path("mine.toml").write_text(text)
    return load_sweep("mine.toml", **options)


def keys(sweep):
    return [point.key for point in sweep.points]


def test_the_shipped_sweep_covers_its_grid_before_the_next_seed():
    sweep = load_sweep("sim-snr")
    assert [point.job.seed for point in sweep.points] == [1] * 6 + [2] * 6 + [3] * 6
    assert len(set(keys(sweep))) == 18
    for point in sweep.points:
        assert point.job.settings["air"]["snr_db"] == point.values["air.snr_db"]
        assert point.job.settings["keys"]["quantizer"] == point.values["keys.quantizer"]
        assert point.job.settings["duration_s"] == 15


def test_the_command_line_says_the_same_as_the_file():
    grid = ["air.snr_db=10,20,30.0,20", "keys.quantizer=uniform, gray"]
    typed = load_sweep("sim-office", overrides=["seeds=3", "duration_s=15"], grid=grid)
    assert keys(typed) == keys(load_sweep("sim-snr"))


def test_typed_values_keep_their_types_and_add_up():
    grid = ["keys.eve_correlation=0,.3", "keys.eve_correlation=0.6"]
    assert load_sweep("sim-office", grid=grid).axes["keys.eve_correlation"] == [0, 0.3, 0.6]


def test_the_documented_examples_are_sweeps(write_trace, capsys):
    for name in ("data/a.csv", "data/b.csv", "hall/alice.csv", "hall/bob.csv"):
        write_trace(name)
    files = re.findall(r"```toml\n(.*?)```", DOCS.read_text(), re.DOTALL)
    assert [len(from_text(text).points) for text in files] == [30, 9]
    commands = re.findall(r"^plsbench (sweep [^#\n]*)", DOCS.read_text(), re.MULTILINE)
    assert len(commands) >= 4
    for command in commands:
        assert main([*command.split(), "--dry-run", "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["left"] > 1
    assert not Path("runs").exists()


def test_set_holds_an_axis_at_one_value():
    sweep = load_sweep("sim-snr", overrides=["air.snr_db=17", "seeds=[7]", "air.doppler_hz=3"])
    assert [(p.job.settings["air"]["snr_db"], p.job.settings["air"]["doppler_hz"]) for p in sweep.points] == [
        (17, 3)
    ] * 2


def test_experiments_positions_and_short_names_are_axes():
    grid = ["eve1.position_m=[5,1],[5,2]", "rate_hz=100"]
    sweep = load_sweep("sim-office", "sim-pluto", overrides=["seeds=1"], grid=grid)
    settings = [point.job.settings for point in sweep.points]
    assert [(s["eves"][0]["position_m"][1], s["radio"]["sample_rate_hz"]) for s in settings] == [
        (1, 20e6),
        (1, 4e6),
        (2, 20e6),
        (2, 4e6),
    ]
    assert {s["probing"]["rate_hz"] for s in settings} == {100}


def test_paths_in_a_file_start_from_its_folder(write_trace, tmp_path):
    write_trace("lab/a [1].csv"), write_trace("lab/b.csv")
    Path("lab/all.toml").write_text('command = "distill"\ntraces = ["*.csv", "a [1].csv"]')
    files = [point.job.files for point in load_sweep("lab/all.toml").points]
    assert files == [[str(tmp_path / "lab/a [1].csv")], [str(tmp_path / "lab/b.csv")]]
    Path("lab/room.toml").write_text("[air]\nsnr_db = 11")
    Path("lab/runs.toml").write_text('experiment = "room.toml"')
    assert load_sweep("lab/runs.toml").points[0].job.settings["air"]["snr_db"] == 11


def test_a_point_is_new_once_its_trace_or_its_model_changes(write_trace):
    before = keys(load_sweep("distill", write_trace("a.csv"), write_trace("b.csv")))
    after = keys(load_sweep("distill", "a.csv", write_trace("b.csv", rows=1400)))
    assert (before[0] == after[0], before[1] == after[1]) == (True, False)
    Path("road.toml").write_text(
        shipped_text("sim-rsu").replace("[roadside]", '[roadside]\ndetector = "mine.onnx"')
    )
    shutil.copy(shipped_path("rsu-detector.onnx"), "mine.onnx")
    before = keys(load_sweep("road.toml"))
    Path("mine.onnx").write_bytes(b"trained again")
    assert not set(before) & set(keys(load_sweep("road.toml")))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sim-ofice", "no sweep or experiment sim-ofice"),
        ("sim-office --grid air.snr=1,2", "did you mean air.snr_db"),
        ("sim-office --grid air.snr_db", "should be KEY=VALUES"),
        ("sim-office --grid rate_hz=200,0", "sim-office at rate_hz 0: probing.rate_hz = 0"),
        ("sim-office --grid rate_hz=100,200 --grid probing.rate_hz=50,60", "both set probing.rate_hz"),
        ("sim-office --grid seed=1,2", "seeds are not an axis"),
        ("sim-office --seeds 0", "should be a count from 1"),
        ("sim-office --set seeds=[1,1]", "stands twice"),
        ("sim-office --set seeds=true", "should not be true or false"),
        ("sim-office --seeds 60000 --grid air.snr_db=1,2", "100,000 points"),
        ("sim-office --set calibration=old.json", "each seed draws other radios"),
        (
            "pluto-pair --dry-run --set alice.device=pluto:ip:127.0.0.1 --set bob.device=pluto:ip:127.0.0.2",
            "takes simulated",
        ),
        ("sim-office --workers 2 --scheduler tcp://127.0.0.1:1", "a cluster has its own"),
        ("sim-office --scheduler nowhere.json", "should be an address"),
        ("sim-office --scheduler a.csv", "or a scheduler file"),
        ("sim-office --scheduler http://127.0.0.1:8787", "should be an address"),
        ("sim-office --out a.csv", "already in use"),
        ("sim-snr sim-office", "is a whole sweep"),
        ("a.csv", "write distill or analyze before"),
        ("distill", "needs traces"),
        ("distill *.tsv", "no trace is found at *.tsv"),
        ("distill a.csv --seeds 3", "has no seeds"),
        ("distill a.csv --grid analysis.order=1,2", "unknown setting analysis.order"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(arguments, message, write_trace, capsys):
    write_trace("a.csv")
    assert main(["sweep", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[grid]\nair.snr_db = [1]", "experiment is missing"),
        ('traces = "*.csv"', "traces need command"),
        ('experiment = "sim-office"\ngrid.air.snr_db = 10', "should be a list"),
        ('experiment = "sim-office"\ngrid = 3', "should be a section"),
        ('experiment = "sim-office"\nformat = 2', "format = 2"),
        ('experiment = "sim-office"\nseed = 2', "did you mean seeds"),
    ],
)
def test_a_bad_file_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        from_text(text)
