from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from plsbench.experiments.sweep.job import Result
from plsbench.experiments.sweep.journal import SweepJournal
from plsbench.experiments.sweep.plan import load_sweep
from plsbench.experiments.sweep.plots import against_grid
from plsbench.experiments.sweep.runner import run_sweep
from plsbench.experiments.sweep.tables import Mean, means_of
from plsbench.experiments.sweep.text import means_as_text


def finished(sweep, figures):
    """As if each point had run."""
    with SweepJournal(Path("out")) as journal:
        for point in sweep.points:
            journal.add(point.key, Result(figures(point.values)))
    return run_sweep(sweep, Path("out"))


def test_the_means_are_those_of_pandas_and_scipy(rng):
    sweep = load_sweep("sim-snr", overrides=["seeds=6", 'plot=["x", "xx_"]'])
    summary = finished(
        sweep, lambda at: {"x": rng.normal(at["air.snr_db"])} | ({"xx": 1} if at["seed"] == 1 else {})
    )
    points, means = pd.read_csv("out/points.csv"), pd.read_csv("out/means.csv")
    pd.testing.assert_series_equal(points["x"], pd.read_parquet("out/points.parquet")["x"])
    ours = means[means["figure"] == "x"].set_index(["air.snr_db", "keys.quantizer"])
    assert len(ours) == len(summary["means"]) == 6
    for place, values in points.groupby(["air.snr_db", "keys.quantizer"])["x"]:
        interval = stats.ttest_1samp(values, 0).confidence_interval()
        expected = [6, values.mean(), values.std(), *interval]
        assert list(ours.loc[place, ["n", "mean", "sd", "low", "high"]]) == pytest.approx(expected)
    assert means[means["figure"] == "xx"][["low", "high"]].isna().all(axis=None)
    assert summary["notes"] == ["No point has a figure xx_; did you mean xx?"]


def test_the_interval_covers_the_truth_as_often_as_it_says(rng):
    means = [Mean({}, "x", list(values)) for values in rng.normal(size=(4000, 3))]
    assert np.mean([abs(mean.mean) < mean.margin for mean in means]) == pytest.approx(0.95, abs=0.012)


def test_equal_values_have_no_interval_from_rounding():
    mean = Mean({}, "x", [0.1] * 3)
    assert (mean.mean, mean.margin) == (0.1, 0)
    assert means_as_text([], ["x"], [mean])[1] == ["3", "0.1 in each"]


def test_each_mean_is_drawn_at_its_place_with_its_interval():
    grid = ["air.doppler_hz=100,1,10", "air.snr_db=10,20", "keys.quantizer=uniform,gray,two-threshold"]
    sweep = load_sweep("sim-office", overrides=["seeds=2"], grid=grid)
    results = {
        p.key: Result({"x": p.values["air.doppler_hz"] * p.values["air.snr_db"] + p.job.seed})
        for p in sweep.points
        if p.values["keys.quantizer"] != "gray"
    }
    axes = {name: values for name, values in sweep.axes.items() if len(values) > 1}
    first, empty, _ = against_grid(means_of(sweep, results), axes, "x").axes
    line, _, (bars,) = first.containers[1]
    assert line.get_xydata().tolist() == [[1, 21.5], [10, 201.5], [100, 2001.5]]
    assert np.ptp(bars.get_segments()[0][:, 1]) == pytest.approx(12.706, abs=1e-3)
    assert (first.get_xscale(), empty.get_title()) == ("log", "keys.quantizer gray")


def test_a_name_stays_text_in_the_table_the_plot_and_the_page(write_trace):
    names = ["=1+1.csv", "<b>$\\x$.csv"]
    finished(load_sweep("distill", *map(write_trace, names)), lambda _: {"bits_per_probe": 1})
    assert list(pd.read_csv("out/points.csv")["trace"]) == [f"'{name}" for name in names]
    assert list(pd.read_parquet("out/points.parquet")["trace"]) == names
    assert "<b>" not in Path("out/report.html").read_text()
    assert Path("out/plot-bits_per_probe-by-trace.pdf").is_file()
