import shutil
import time

import numpy as np
import pytest

from plsbench.console.dashboard import open_dashboard

QUIET = ["background-networking", "component-update", "sync", "quic"]


def key_snapshot(step, attack=(20, 40), duration_s=60):
    """The snapshot after `step` tenths of a second of a made-up run."""
    rng, air_s = np.random.default_rng(step), step / 10
    times = np.linspace(air_s - 0.095, air_s, 20)
    is_on = attack[0] <= air_s < attack[1]
    stretch = {"start_s": attack[0], "end_s": None if is_on else attack[1]}
    ends = [end for end in range(5, int(air_s) + 1, 5) if end <= attack[0] or end - 5 >= attack[1]]

    def level_db(at, phase):
        return 10 * np.log10(1.02 + np.sin(41 * at + phase) * np.cos(17 * at)) + rng.normal(0, 0.3, len(at))

    return {
        "view": "keys",
        "label": "made-up",
        "source": "simulated",
        "state": "finished" if air_s >= duration_s else "running",
        "air_s": air_s,
        "duration_s": duration_s,
        "nodes": {
            name: {"radio": "simulated", "heard": 0.99, "snr_db": 25.0, "faults": 0, "position_m": place}
            for name, place in {"alice": (0, 0), "bob": (5, 0), "eve1": (4, 2)}.items()
        },
        "channels": {
            name: {
                "times_s": times,
                "level_db": level_db(times, phase),
                "spectrum_db": level_db(air_s + np.arange(52) / 400, phase),
            }
            for name, phase in {"alice": 0, "bob": 0, "eve1": 2}.items()
        },
        "ledger": {"entropy": 9000 * len(ends), "eve_share": 1500 * len(ends), "syndromes": 3500 * len(ends)},
        "secret_bits": 3600 * len(ends),
        "spent_bits": 256 * len(ends),
        "blocks": [{"start_s": end - 5, "end_s": end, "secret_bits": 3600, "reason": None} for end in ends],
        "detectors": [
            {
                "name": "keyed",
                "node": node,
                "raises_alarms": True,
                "times_s": [air_s],
                "margin_db": [rng.normal(25 * is_on - 4)],
            }
            for node in ("alice", "bob")
        ],
        "alarms": [{**stretch, "kind": "attack", "evidence": "energy in the trap"}] * (air_s >= attack[0]),
        "alarm_count": int(air_s >= attack[0]),
        "attacks": [{**stretch, "kind": "spoof", "evidence": ""}] * (air_s >= attack[0]),
        "attacker": {"node": "eve1", "kind": "spoof", "is_on": is_on, "power_db": 0.0, "is_software": False},
        "controls": ["attack", "eve_power_db", "eve_position_m"],
    }


@pytest.fixture
def snapshot():
    return key_snapshot


@pytest.fixture(scope="module")
def chromium():
    """While it lives, its event loop keeps any other from running."""
    from playwright.sync_api import sync_playwright

    if not (path := shutil.which("chromium")):
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def stage():
    with open_dashboard() as feed:
        yield feed


@pytest.fixture
def asked():
    def wait_for_request(stage):
        deadline = time.monotonic() + 30
        while not (requests := stage.requests()):
            assert time.monotonic() < deadline, "no request came"
            time.sleep(0.01)
        return requests[-1]

    return wait_for_request


@pytest.fixture
def browse(chromium):
    """It opens a link. The test fails on an error in the page, and on a request for anything but the link."""
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    context, problems = chromium.new_context(viewport={"width": 1920, "height": 1080}), []
    context.set_default_timeout(120_000)

    def open_link(link):
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda request: request.url.startswith(link) or problems.append(request.url))
        page.goto(link)
        return page

    yield open_link
    context.close()
    assert problems == []


@pytest.fixture
def page(browse, stage):
    return browse(stage.link)
