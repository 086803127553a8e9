"""Workbooks, arrays and IQ, each written by another library than the one that reads it."""

import zipfile
from datetime import datetime, timedelta

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pytest
import sigmf
from scipy import io

from plsbench.base import InputError
from plsbench.traces import RawIqSettings, TraceSettings, read_iq, read_table, read_trace

ROWS = 70
ALICE, BOB = np.random.default_rng(0).normal(size=(2, ROWS, 3))
TIME = np.arange(ROWS) / 4
COLUMNS = {"time": TIME} | {
    f"{end}_{i}": values[:, i] for end, values in {"alice": ALICE, "bob": BOB}.items() for i in range(3)
}


def save_hdf5(path, is_matlab):
    with h5py.File(path, "w", userblock_size=512 * is_matlab) as file:
        for name, values in {"alice": ALICE, "bob": BOB, "time": TIME[:, None]}.items():
            file[name] = values.T if is_matlab else values


def save_workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", 2026])
    sheet = book.create_sheet("Run 1")
    for row in [["Corridor"], [], [None, *map(str.title, COLUMNS)]]:
        sheet.append(row)
    for time, *values in zip(*COLUMNS.values(), strict=True):
        sheet.append([None, datetime(2026, 3, 13, 23, 59, 50) + timedelta(seconds=time), *values])
    book.save(path)


SAVERS = {
    "vectors.mat": lambda path: io.savemat(path, {"Alice": ALICE, "Bob": BOB, "time": TIME, "gain": 3}),
    "transposed.mat": lambda path: io.savemat(path, {"alice": ALICE.T, "bob": BOB.T, "time": TIME}),
    "version-7.3.mat": lambda path: save_hdf5(path, True),
    "plain.h5": lambda path: save_hdf5(path, False),
    "named.npz": lambda path: np.savez(path, alice=ALICE, bob=BOB, time=TIME),
    "records.npy": lambda path: np.save(path, pd.DataFrame(COLUMNS).to_records(index=False)),
    "columns.parquet": lambda path: pd.DataFrame(COLUMNS).to_parquet(path),
    "lists.parquet": lambda path: pd.DataFrame(
        {"alice": list(ALICE), "bob": list(BOB), "time": pd.to_datetime(1.7e9 + TIME, unit="s", utc=True)}
    ).to_parquet(path),
    "book.xlsx": save_workbook,
}


@pytest.mark.parametrize("name", SAVERS)
def test_every_format_gives_the_same_trace(name, tmp_path):
    SAVERS[name](tmp_path / name)
    trace = read_trace(tmp_path / name)
    np.testing.assert_allclose(
        np.c_[trace.time_s, trace.alice, trace.bob], np.c_[TIME, ALICE, BOB], atol=1e-12
    )


@pytest.mark.parametrize("name", SAVERS)
def test_a_file_that_is_cut_short_is_named(name, tmp_path):
    SAVERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=f"{name} cannot be read as"):
        read_trace(path)


def test_a_structure_of_complex_csi_gives_its_magnitudes(tmp_path):
    io.savemat(tmp_path / "csi.mat", {"log": {"up": ALICE + 1j * BOB, "down": 2j * BOB}})
    trace = read_trace(tmp_path / "csi.mat", settings=TraceSettings(alice="log.up", bob="log.down"))
    np.testing.assert_allclose(np.c_[trace.alice, trace.bob], np.c_[np.hypot(ALICE, BOB), 2 * np.abs(BOB)])
    assert "magnitudes" in trace.origin.notes[0]


def test_the_axis_of_probes_is_never_guessed(tmp_path):
    np.savez(path := tmp_path / "square.npz", alice=np.ones((100, 256)), bob=np.ones((100, 256)))
    with pytest.raises(InputError, match="--probe-axis"):
        read_trace(path)
    assert read_trace(path, settings=TraceSettings(probe_axis=0)).alice.shape == (100, 256)


def test_the_sheet_is_never_guessed(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "two.xlsx") as book:
        for name, level in {"Day 1": 1.5, "Day 2": 2.5}.items():
            pd.DataFrame({"alice": [level], "bob": [0]}).to_excel(book, sheet_name=name)
    with pytest.raises(InputError, match="Day 1, Day 2; choose one with --sheet"):
        read_trace(path)
    assert read_trace(path, settings=TraceSettings(sheet="day 2")).alice.item() == 2.5


def test_a_pickle_is_not_opened(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}, {}]), allow_pickle=True)
    with pytest.raises(InputError, match="cannot be read as NumPy"):
        read_trace(tmp_path / "objects.npy")


def test_labels_stay_text(tmp_path):
    (tmp_path / "cars.csv").write_text("id,lane,x\ncar-7,1,0.5\n,2,1.5\n")
    table = read_table(tmp_path / "cars.csv")
    assert (table.labels("id").tolist(), table.labels("lane").tolist()) == (["car-7", ""], ["1", "2"])


RAW = {
    "cf32": np.array([0.5, -0.25, 0, 1], "<f4"),
    "cf64": np.array([0.5, -0.25, 0, 1], "<f8"),
    "ci16": np.array([16384, -8192, 0, 32767], "<i2"),
    "ci8": np.array([64, -32, 0, 127], "i1"),
    "cu8": np.array([192, 96, 128, 255], "u1"),
}


@pytest.mark.parametrize("name", RAW)
def test_raw_iq_is_scaled_to_full_scale(name, tmp_path):
    (path := tmp_path / "capture.bin").write_bytes(RAW[name].tobytes() + b"\0")
    recording = read_iq(path, RawIqSettings(iq_format=name, sample_rate_hz=2e6, frequency_hz=1e9))
    np.testing.assert_allclose(recording.samples(), [0.5 - 0.25j, 1j], atol=0.01)
    np.testing.assert_array_equal(recording.samples(1, 10), recording.samples()[1:])
    assert (recording.sample_rate_hz, recording.frequency_hz) == (2e6, 1e9)
    assert "cut short" in recording.notes[0]


@pytest.mark.parametrize("name", ["pair.sigmf-meta", "pair.sigmf-data", "archive.sigmf"])
def test_a_channel_of_a_sigmf_recording(name, tmp_path):
    np.arange(12, dtype=">i2").tofile(data := tmp_path / "pair.sigmf-data")
    stored = sigmf.SigMFFile(data_file=data, global_info={"core:datatype": "ci16_be", "core:num_channels": 2})
    stored.tofile(tmp_path / "pair.sigmf-meta")
    stored.archive(tmp_path / "archive.sigmf")
    recording = read_iq(tmp_path / name, RawIqSettings(channel=1))
    assert (recording.samples() * 2**15).tolist() == [2 + 3j, 6 + 7j, 10 + 11j]
    with (tmp_path / "copy").open("wb") as file:
        recording.copy_samples(file)
    assert (tmp_path / "copy").read_bytes() == data.read_bytes()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bin", b"\0" * 8, "--iq-format"),
        ("a.cf32", b"", "no samples"),
        ("a.sigmf-data", b"\0" * 8, "no .sigmf-meta"),
        ("a.sigmf-meta", b"{", "cannot be read as SigMF"),
        (
            "a.sigmf-meta",
            b'{"global": {"core:datatype": "cu8"}, "captures": [], "annotations": []}',
            "no .sigmf-data",
        ),
    ],
)
def test_bad_iq_is_named(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_iq(tmp_path / name)


def test_an_opendocument_sheet(tmp_path):
    rows = [
        [("string", "string-value", name) for name in ("Time", "Alice", "Bob")],
        [("date", "date-value", "2026-03-13T23:59:59"), ("float", "value", -60.25), ("float", "value", -61)],
        [("date", "date-value", "2026-03-14T00:00:00.5"), ("float", "value", -59), ("float", "value", -58)],
    ]
    cell = '<table:table-cell office:value-type="{}" office:{}="{}"/>'
    body = "".join(
        f"<table:table-row>{''.join(cell.format(*c) for c in row)}</table:table-row>" for row in rows
    )
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        file.writestr("META-INF/manifest.xml", "<manifest/>")
        file.writestr("content.xml", f'<table:table table:name="Run">{body}</table:table>')
    trace = read_trace(tmp_path / "a.ods")
    assert (trace.time_s.tolist(), trace.alice.ravel().tolist()) == ([0, 1.5], [-60.25, -59])
