"""The whole demonstration: a simulated run steered from Chromium, and then played back."""

import base64
import contextlib
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from plsbench.console import main
from plsbench.traces.run import read_run

PLSBENCH = Path(sys.executable).with_name("plsbench")
PATIENCE_MS = 300_000  # the first run compiles its kernels


@contextlib.contextmanager
def launched(*arguments):
    """The process and the link that it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([PLSBENCH, *arguments], **pipes) as process:
        try:
            yield process, next(line for line in process.stderr if line.startswith("Dashboard: ")).split()[1]
        finally:
            process.terminate()


def interrupt(process):
    process.send_signal(signal.SIGINT)
    out, error = process.communicate(timeout=120)
    assert process.returncode == 0, error
    return out


@pytest.mark.browser
def test_a_run_is_steered_from_the_page_and_then_played_back(browse, tmp_path):
    settings = [
        "--set",
        "attack.during_s=[]",
        "--set",
        "probing.block_s=2",
        "--duration",
        "600",
        "--seed",
        "1",
    ]
    with launched("run", "sim-pilot-attack", "--dashboard", "--out", tmp_path, "--json", *settings) as (
        run,
        link,
    ):
        page, frames = browse(link), []
        page.on("websocket", lambda line: line.on("framereceived", lambda frame: frames.append(frame)))
        page.reload()
        headline, switch = page.locator("#headline"), page.get_by_role("switch")
        expect(headline).to_have_text("Keys are flowing", timeout=PATIENCE_MS)
        expect(page.locator(".lanes .clipped")).to_have_text(
            ["Keyed probes", "Keyed uplink", "Noise floor", "Energy", "Pilot-network"]
        )
        expect(page.locator(".lanes small")).to_have_count(2)
        page.get_by_label("Eve's power").fill("3")
        expect(page.locator("output")).to_have_text("+3 dB")
        page.get_by_label("Room").press("ArrowLeft")
        switch.click()
        expect(headline).to_have_text("Attack detected")
        expect(switch).to_be_checked()
        switch.click()
        expect(headline).to_have_text("Keys are flowing", timeout=PATIENCE_MS)
        summary = json.loads(interrupt(run))
        expect(headline).to_have_text("Finished")
    bits = f"{summary['secret_bits']:,}"
    expect(page.locator("#figures b").first).to_have_text(bits)
    ((attack,), (alarm,)) = summary["attacks"], summary["alarms"]
    assert 0 <= alarm["start_s"] - attack["start_s"] <= 0.1
    assert "dashboard" in summary["not_for_use"]
    (moved,) = (event for event in read_run(tmp_path).events() if event["event"] == "moved")
    east_m, north_m = moved["position_m"]
    assert (1 < east_m < 3, north_m) == (True, 4)
    key, shown = (tmp_path / "alice.key").read_bytes()[:9], "".join(frames)
    assert '"secret_bits"' in shown
    for spelling in (key.hex(), base64.b64encode(key).decode(), ",".join(map(str, key))):
        assert spelling not in shown

    with launched("dashboard", tmp_path) as (playback, link):
        page = browse(link)
        headline, slider = page.locator("#headline"), page.get_by_label("Air time")
        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#source")).to_have_text("simulated, played back")
        expect(page.get_by_role("switch")).to_be_disabled()
        slider.press("End")
        expect(headline).to_have_text("Finished")
        expect(page.locator("#figures b").first).to_have_text(bits)
        slider.fill(f"{round(alarm['start_s'] + 0.2, 1):g}")
        expect(headline).to_have_text("Attack detected")
        expect(page.locator("output")).to_have_text("+3 dB")
        page.get_by_role("button", name="Play").click()
        expect(headline).to_have_text(re.compile("All clear|Keys are flowing|Finished"))
        interrupt(playback)


def test_a_folder_that_holds_no_run_is_bad_input(tmp_path, capsys):
    assert main(["dashboard", str(tmp_path)]) == 2
    assert "is not a run's folder" in capsys.readouterr().err
