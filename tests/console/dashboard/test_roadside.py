import pytest
from playwright.sync_api import expect

from plsbench.experiments.roadside import RoadsideExperiment, recorded_snapshots, run_roadside
from plsbench.experiments.toml_files import read_experiment
from plsbench.experiments.validation import validate
from plsbench.traces.run import read_run

pytestmark = pytest.mark.browser


def snapshots_of(name, overrides, folder):
    run_roadside(validate(RoadsideExperiment, read_experiment(name, overrides), name), folder, seed=1)
    return [snapshot | {"controls": ["attack"]} for snapshot in recorded_snapshots(read_run(folder))]


def test_a_pass_is_tracked_and_then_spoofed(stage, page, asked, tmp_path):
    snapshots = snapshots_of("sim-rsu", ["duration_s=3.8", "spoofer.schedule_s=[[1, 9]]"], tmp_path / "run")
    for snapshot in snapshots[:9]:
        stage.show(snapshot)
    expect(page.locator("#headline")).to_have_text("Tracking")
    expect(page.locator("circle.sensed")).to_have_count(snapshots[8]["slots"][-1]["track_slots"])
    page.get_by_role("switch").click()
    assert asked(stage).attack

    for snapshot in snapshots[9:]:
        stage.show(snapshot)
    expect(page.locator("circle.sensed")).to_have_count(67)
    expect(page.locator("#headline")).to_have_text("Spoofing alarm")
    expect(page.locator("#detail")).to_contain_text(snapshots[-1]["reasons"][0]["reason"])
    expect(page.get_by_label("Tests").locator("td.alarm")).to_have_count(len(snapshots[-1]["reasons"]))
    expect(page.get_by_label("Verdicts")).to_contain_text("attacked")
    expect(page.get_by_role("switch")).to_be_checked()
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    page.screenshot(path=tmp_path / "array.png")


def test_a_doppler_radar_shows_its_replica(stage, page, tmp_path):
    overrides = ["roadside.device=simulated", "duration_s=3", "spoofer.schedule_s=[[1, 9]]"]
    for snapshot in snapshots_of("b210-rsu", overrides, tmp_path / "run"):
        stage.show(snapshot)
    expect(page.locator("#detail")).to_contain_text("1,000 Hz off")
    expect(page.locator("polygon.beam")).to_be_attached()
    page.screenshot(path=tmp_path / "doppler.png")
