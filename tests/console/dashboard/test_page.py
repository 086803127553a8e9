"""The view of a key run in Chromium, fed with made-up snapshots."""

import io

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect

from plsbench.console.dashboard import open_dashboard
from plsbench.experiments.stage import Request

pytestmark = pytest.mark.browser

CHARTS = ("Channel", "Band", "Detectors", "Key rate")
OVERFLOWS = """() => [...document.querySelectorAll("html, .panel, .fill, .aside, #banner")]
    .filter((part) => part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 1)
    .map((part) => part.outerHTML.slice(0, 80))"""


def play(stage, page, snapshots):
    for shown in snapshots:
        stage.show(shown)
    while not page.locator("#clock").inner_text().startswith(f"{shown['air_s']:.1f} of"):
        stage.requests()  # as a run does, which also sends what is waiting


def panel(page, title):
    return page.get_by_role("region", name=title, exact=True)


def pixels_of(colour, part):
    picture = imread(io.BytesIO(part.screenshot()))[..., :3] * 255
    return np.sum(np.abs(picture - list(bytes.fromhex(colour))).max(axis=-1) < 12)


def test_the_page_tells_the_story_of_an_attack(stage, page, snapshot):
    shown = 0
    for step, headline, tone, figures in [
        (30, "Probing the channel", "idle", ["0", "0", "0"]),
        (150, "Keys are flowing", "good", ["10,800", "720", "0"]),
        (250, "Attack detected", "alarm", ["14,400", "0", "1"]),
        (420, "All clear", "good", ["14,400", "0", "1"]),
        (470, "Keys are flowing", "good", ["18,000", "720", "1"]),
        (600, "Finished", "idle", ["28,800", "480", "1"]),
    ]:
        play(stage, page, map(snapshot, range(shown + 1, step + 1)))
        shown = step
        expect(page.locator("#headline")).to_have_text(headline)
        expect(page.locator("#banner")).to_have_attribute("data-tone", tone)
        expect(page.locator("#figures b")).to_have_text(figures)
    expect(panel(page, "Alarms").locator("td")).to_have_text(
        ["Attack", "20.00 to 40.00 s", "energy in the trap"]
    )
    ledger = [int(text.replace(",", "").replace("\N{MINUS SIGN}", "-")) for text in numbers(page)]
    assert (ledger[0], sum(ledger[:-1]), ledger[-1]) == (72_000, 28_800, 28_800)
    expect(page.get_by_role("switch")).to_be_disabled()
    for title, colour in zip(CHARTS, ("ffd84d", "ffd84d", "ffd84d", "3ddc97"), strict=True):
        assert pixels_of(colour, panel(page, title).locator(".chart")) > 200, title
    for width, height in [(1280, 720), (1024, 768), (3840, 2160)]:
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(f"() => ({OVERFLOWS})().length === 0")
    page.set_viewport_size({"width": 420, "height": 850})  # only the page itself scrolls, and only down
    page.wait_for_function(f"() => ({OVERFLOWS})().length === 1 && document.body.scrollWidth <= innerWidth")


def numbers(page):
    return panel(page, "Key ledger").locator(".number").all_inner_texts()


def test_the_controls_steer_eve(stage, page, snapshot, asked):
    play(stage, page, [snapshot(100)])
    page.get_by_role("switch").click()
    assert asked(stage) == Request(attack=True)
    expect(page.get_by_role("switch")).not_to_be_checked()  # until the run says that it is so
    play(stage, page, [snapshot(250)])
    page.get_by_role("switch").press("Space")
    assert asked(stage) == Request(attack=False)
    page.get_by_label("Eve's power").fill("-12")
    assert asked(stage) == Request(eve_power_db=-12)
    room = page.get_by_label("Room")
    bob = room.locator("g", has_text="Bob").locator("circle").bounding_box()
    page.mouse.click(bob["x"] + bob["width"] / 2, bob["y"] + bob["height"] / 2)
    assert asked(stage).eve_position_m == pytest.approx((5, 0), abs=0.05)
    room.press("ArrowUp")
    east_m, north_m = asked(stage).eve_position_m
    assert (east_m, 2 < north_m <= 2.5) == (4, True)


def test_real_radios_odd_text_and_lost_probes(stage, page, snapshot):
    markup = "<img src=x onerror=alert(1)>"
    odd = snapshot(250) | {"label": markup, "source": "over the air", "controls": ["attack"]}
    odd["nodes"] = {"alice": {"radio": markup, "heard": 0, "snr_db": None, "faults": 1, "position_m": None}}
    odd["channels"] = {"alice": {"times_s": [25], "level_db": [None], "spectrum_db": []}}
    odd["alarms"] = [{"start_s": 20, "end_s": None, "kind": "interference", "evidence": markup}]
    odd["attacker"]["is_software"] = True
    play(stage, page, [odd])
    expect(page.locator("#headline")).to_have_text("Interference")
    expect(page.locator("#label")).to_have_text(markup)
    expect(panel(page, "Nodes")).to_contain_text("Alice0%")
    expect(panel(page, "Eve")).to_contain_text("only in software")
    expect(page.get_by_label("Eve's power")).to_be_disabled()
    assert page.locator("img").count() == 0
    play(stage, page, [snapshot(260) | {"alarms": []}])
    expect(page.locator("#headline")).to_have_text("Eve is transmitting")
    play(stage, page, [snapshot(270) | {"attacker": None, "has_surface": True}])
    expect(panel(page, "Eve")).to_contain_text("owns the surface")


def test_a_silent_or_vanished_run_does_not_look_well(browse, snapshot):
    with open_dashboard() as stage:
        page = browse(stage.link)
        page.clock.install()
        play(stage, page, [snapshot(100)])
        page.clock.fast_forward(6000)
        expect(page.locator("#notice")).to_have_text("Nothing new is coming from the run.")
        play(stage, page, [snapshot(101)])
        expect(page.locator("#notice")).to_be_empty()
    expect(page.locator("#headline")).to_have_text("Disconnected")
    expect(page.get_by_role("switch")).to_be_disabled()
