import numpy as np
import pytest

from plsbench.air.road import RoadScene, passes_of, read_recordings, usable_recordings
from plsbench.base import InputError

TIMES_S = np.arange(120) / 10
HEADER = "vehicle,time_s,x_m,y_m,length_m,width_m"
NGSIM_HEADER = (
    "Vehicle_ID,Frame_ID,Total_Frames,Global_Time,Local_X,Local_Y,Global_X,Global_Y,v_Length,v_Width,v_Class,"
    "v_Vel,v_Acc,Lane_ID,Preceding,Following,Space_Headway,Time_Headway"
)


def own_rows():
    return [f"truck-7,{time:.1f},{100 - 12 * time:.3f},{3 + 0.1 * time:.3f},18,2.25" for time in TIMES_S]


def ngsim_rows(separator):
    def row(frame, time):
        feet = np.array([3 + 0.1 * time, 100 - 12 * time, 0, 0, 18, 2.25]) / 0.3048
        return separator.join(map(str, [7, 500 + frame, 120, 0, *feet.round(4), 3, 0, 0, 1, 0, 0, 0, 0]))

    return [row(frame, time) for frame, time in enumerate(TIMES_S)]


def written(tmp_path, lines):
    (path := tmp_path / "tracks.csv").write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize(
    "lines",
    [
        [HEADER, *own_rows()],
        [HEADER, *own_rows()[::-1], *own_rows()[:5]],
        [line.replace(",", ";").replace(".", ",") for line in (HEADER, *own_rows())],
        [NGSIM_HEADER, *ngsim_rows(",")],
        ngsim_rows("   "),
    ],
    ids=["own", "unsorted with repeats", "semicolons", "ngsim", "ngsim without a header"],
)
def test_each_layout_gives_the_same_truck(lines, tmp_path):
    (truck,) = read_recordings(written(tmp_path, lines))
    np.testing.assert_allclose(truck.times_s, TIMES_S, atol=1e-9)
    np.testing.assert_allclose(
        truck.positions_m, np.stack([100 - 12 * TIMES_S, 3 + 0.1 * TIMES_S], 1), atol=1e-3
    )
    assert truck.size_db == pytest.approx(10 * np.log10(5), abs=1e-3)


def test_a_gap_ends_a_recording(tmp_path):
    rows = own_rows()
    assert [
        len(each.times_s) for each in read_recordings(written(tmp_path, [HEADER, *rows[:30], *rows[50:]]))
    ] == [30, 70]


def test_passes_keep_the_speed_and_drive_the_units_way(tmp_path, rng):
    (truck,) = read_recordings(written(tmp_path, [HEADER, *own_rows()]))
    passes = list(passes_of(truck, RoadScene(), rng))
    assert len(passes) == 2
    for vehicle in passes:
        np.testing.assert_allclose(vehicle.states[:, 2], 12, atol=0.02)
        assert 17 < vehicle.states[:, 1].mean() < 25
        assert 10 * np.log10(vehicle.sections_m2).mean() == pytest.approx(14, abs=0.4)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("truck-7,4.0,,3.4,18,2.25", "column x_m, row 41: the value is missing"),
        (",4.0,52,3.4,18,2.25", "column vehicle, row 41: the value is missing"),
        ("truck-7,4.0,52,three,18,2.25", "column y_m, row 41"),
        ("truck-7,4.0,inf,3.4,18,2.25", "column x_m, row 41"),
        ("truck-7,4.0,520,3.4,18,2.25", "column x_m, row 41: the vehicle gets here at over 100 m/s"),
        ("truck-7,3.9,52,3.4,18,2.25", "column time_s, row 41: another row puts this vehicle elsewhere"),
        ("truck-7,4.0,52,3.4,18,0", "column width_m, row 41: a vehicle's size"),
    ],
)
def test_a_fault_is_located(row, message, tmp_path):
    rows = own_rows()
    rows[40] = row
    with pytest.raises(InputError, match=message):
        read_recordings(written(tmp_path, [HEADER, *rows]))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["vehicle,time_s,x_m", "1,0,0", "1,1,1"], "no column named y_m"),
        ([HEADER, *own_rows()[:20]], r"recorded for 4\.95 s"),
    ],
)
def test_a_table_without_a_pass_is_refused(lines, message, tmp_path):
    with pytest.raises(InputError, match=message):
        usable_recordings(written(tmp_path, lines), RoadScene())


@pytest.mark.measured
def test_ngsim_agrees_with_its_own_speed_column(measured):
    from scipy.io import loadmat

    path = measured / "ngsim" / "us101.mat"
    recordings = read_recordings(path)
    assert len({each.vehicle for each in recordings}) == 149
    metres, seconds = (
        sum(np.ptp(part(each)) for each in recordings)
        for part in (lambda r: r.positions_m[:, 0], lambda r: r.times_s)
    )
    assert metres / seconds == pytest.approx(loadmat(path)["dat"][:, 11].mean() * 0.3048, rel=0.01)
