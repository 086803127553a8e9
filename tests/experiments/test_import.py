import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sigmf

from plsbench.base import InputError
from plsbench.console import main
from plsbench.experiments.importing import import_files
from plsbench.radio import SUBCARRIERS, make_bursts
from plsbench.traces import TraceSettings, read_trace

from sources import autoregressive, complex_noise, noisy

PAGE = (Path(__file__).parents[2] / "docs/files.md").read_text()
COMMANDS = {
    Path(words[0]).stem: words
    for words in map(shlex.split, re.findall(r"^plsbench import (.*)", PAGE, re.MULTILINE))
}
# From the data's own descriptions: the probes or samples, and the ends' correlation.
PUBLISHED = {
    "indoor-mobile": (19_222, 0.99),
    "office-quiet": (45_000, 0.97),
    "outdoor-strong-eve": (22_355, 0.97),
    "anechoic": (3_314, None),
    "data_static_1": (22_427, 0.97),
    "walking-both-ends": (511, 0.86),
    "static-both-ends": (508, 0.03),
    "car-device": (496, 0.76),
    "RSSI_SC_212_SDR1": (1_163, 0.76),
    "originalset": (3_505, None),
    "DOSS": (1_999, None),
    "sigmf_logo": (288_000, None),
    "modes1": (356_868, None),
    "GPS_L1_recording_10ms_4MHz_cf32": (40_000, None),
    "dot11n_26mbps": (49_120, None),
}


@pytest.fixture
def command(measured, monkeypatch, tmp_path, capsys):
    def command(*words):
        monkeypatch.chdir(measured)
        assert main([*words, "--out", str(tmp_path / str(len(list(tmp_path.iterdir())))), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return command


@pytest.mark.measured
@pytest.mark.parametrize("name", PUBLISHED)
def test_each_public_set_comes_in_by_its_documented_command(name, command):
    summary, (count, correlation) = command("import", *COMMANDS[name]), PUBLISHED[name]
    for recording in summary["recordings"]:
        assert (recording["samples"], recording["probes"]) == (count, 0)
        stored = sigmf.fromfile(Path(summary["out"], recording["file"]))
        stored.validate()
        original = Path(COMMANDS[name][0].replace("-meta", "-data"))
        assert stored.data_file.read_bytes() == original.read_bytes()
    if not summary["recordings"]:
        assert summary["probes"] == read_trace(summary["out"]).is_paired.sum() == count
        assert summary["bob_shift_rows"] == 0
        assert summary["eve_shift_rows"] == {"indoor-mobile": 4, "office-quiet": 6}.get(name, 0)
        assert correlation is None or summary["correlation"] == pytest.approx(correlation, abs=0.01)


@pytest.mark.measured
def test_the_original_logs_give_the_key_of_the_joined_table(command):
    original, joined = (command("distill", *COMMANDS[n]) for n in ("data_static_1", "outdoor-strong-eve"))
    assert original["secret_bits"] == pytest.approx(joined["secret_bits"], rel=0.05)
    assert 0.6 < original["bits_per_probe"] < 0.99


@pytest.mark.measured
def test_the_slip_in_the_drones_log_is_reported_and_its_rssi_does_no_harm(command):
    *unshifted, shift = COMMANDS["originalset"]
    for summary in (command("import", *unshifted), slipped := command("distill", *unshifted)):
        assert shift in summary["reading"]["notes"][0]
    assert slipped["secret_bits"] == 0
    assert command("distill", *unshifted, shift)["bits_per_probe"] > 3


@pytest.mark.measured
def test_the_python_example_runs(measured, monkeypatch):
    monkeypatch.chdir(measured)
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names := {})
    assert (names["alice"].shape, names["samples"].shape) == ((496, 1), (4096,))


@pytest.fixture
def bring_in(tmp_path):
    def bring_in(settings=None, **columns):
        pd.DataFrame(columns).to_parquet(tmp_path / "log.parquet")
        return import_files(tmp_path / "log.parquet", settings=settings, out=tmp_path / "out")

    return bring_in


def test_an_import_needs_no_options_and_opens_in_pandas(bring_in, rng):
    a, b, c, t = rng.normal(size=(4, 100))
    a[3], settings = np.nan, TraceSettings(alice="a", bob="b", eve=("eve1_from_bob=c",), time="t")
    out = Path(bring_in(settings, a=a, b=b, c=c, t=t)["out"])
    expected = {"time": t, "alice": a, "bob": b, "eve1_from_bob": c}
    np.testing.assert_equal(read_trace(out).columns(), expected)
    np.testing.assert_array_equal(pd.read_parquet(out / "trace.parquet").T, list(expected.values()))
    assert [path.stat().st_mode & 0o077 for path in (out, *out.iterdir())] == [0, 0, 0]


@pytest.mark.parametrize("rows", [3_000, 200_000])
def test_offsets_are_reported_with_the_shift_that_mends_them(rows, bring_in, rng):
    channel = autoregressive(rng, rows, 0.9)
    alice, bob, eve = (noisy(rng, np.roll(channel, lag), 15) for lag in (0, 5, -40))
    summary = bring_in(TraceSettings(shift_bob=2), alice=alice, bob=bob, eve=eve)
    assert (summary["bob_shift_rows"], summary["eve_shift_rows"]) == (3, -40)
    assert "--shift-bob=5" in summary["reading"]["notes"][0]


def test_a_row_that_bob_lost_without_a_mark_is_reported(bring_in, rng):
    channel = autoregressive(rng, 4001, 0.9)
    summary = bring_in(alice=noisy(rng, channel[:-1], 15), bob=noisy(rng, np.delete(channel, 3000), 15))
    assert "slip against Alice's" in summary["reading"]["notes"][0]


def record(path, rng, sender, sequence, gains):
    """Bursts 1,000 samples apart, at both ends of the file and across the search's chunks."""
    samples = np.zeros((len(sequence), 1000), complex)
    samples[:, :240] = make_bursts(sender, sequence) * gains[:, None]
    samples = samples.ravel()[:-760]
    (samples + 1e-4 * complex_noise(rng, len(samples))).astype(np.complex64).tofile(path)
    return path


def test_recordings_of_probes_become_a_trace_and_annotations(tmp_path, rng):
    sequence, gains = 65_400 + np.arange(300), rng.uniform(0.02, 0.2, 300)
    files = [
        record(tmp_path / "at-alice.cf32", rng, 1, sequence, gains),
        record(tmp_path / "at-bob.cf32", rng, 0, sequence[10:], gains[10:]),
        record(tmp_path / "at-eve.cf32", rng, 0, sequence, gains[::-1]),
    ]
    settings = TraceSettings(sample_rate_hz=1e6, frequency_hz=2e9)
    trace = read_trace(import_files(*files, settings=settings, out=tmp_path / "out")["out"])
    assert trace.alice.shape == (300, len(SUBCARRIERS))
    levels = np.sqrt([end[10:].mean(axis=1) for end in (trace.alice, trace.bob, trace.eves["eve1"][::-1])])
    np.testing.assert_allclose(levels / levels[0, 0] * gains[10], [gains[10:]] * 3, rtol=0.01)
    np.testing.assert_allclose(trace.time_s, np.arange(300) / 1000, atol=2e-6)
    stored = sigmf.fromfile(tmp_path / "out/at-alice.sigmf-meta")
    stored.validate()
    assert [mark["core:sample_start"] for mark in stored.get_annotations()] == list(range(0, 300_000, 1000))
    with pytest.raises(InputError, match="none of our probes from bob"):
        import_files(*files[1::-1], out=tmp_path / "swapped")


def test_iq_in_the_wrong_format_does_not_pass_in_silence(tmp_path, rng):
    rng.normal(0, 300, 20_000).astype("<i2").tofile(path := tmp_path / "capture.dat")
    with pytest.raises(InputError, match="give --iq-format"):
        import_files(path, out=tmp_path / "text")
    with pytest.raises(InputError, match="check --iq-format"):
        import_files(path, settings=TraceSettings(iq_format="cf32"), out=tmp_path / "floats")
    notes = {
        name: import_files(path, settings=TraceSettings(iq_format=name), out=tmp_path / name)["recordings"][
            0
        ]["notes"]
        for name in ("ci16", "cu8", "ci8")
    }
    assert [len(found) for found in notes.values()] == [0, 1, 1]


def test_a_name_in_a_format_that_export_lacks_does_not_become_a_folder(tmp_path, capsys):
    (tmp_path / "a.csv").write_text("alice,bob\n1,2\n")
    assert main(["export", str(tmp_path / "a.csv"), "--out", str(tmp_path / "a.XLSX")]) == 2
    assert "writes no .xlsx file" in capsys.readouterr().err
    assert not (tmp_path / "a.XLSX").exists()


def test_importing_a_table_does_not_wait_for_numba(rng, tmp_path):
    np.savetxt(
        table := tmp_path / "trace.csv",
        rng.normal(size=(500, 3)),
        "%.3f",
        ",",
        header="alice,bob,eve",
        comments="",
    )
    script = (
        "import sys; from plsbench.console import main; main(sys.argv[1:]); sys.exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, "import", table, "--out", tmp_path / "out"], check=True)
    assert (tmp_path / "out" / "summary.json").exists()
