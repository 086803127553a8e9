"""The dashboard's server, through its link."""

import asyncio
import http.client
import json
import multiprocessing
import os
import signal
import socket
from urllib.parse import urlsplit

import aiohttp
import numpy as np
import pytest

from plsbench.base import InputError
from plsbench.console.dashboard import open_dashboard
from plsbench.console.dashboard.feed import HISTORY_SNAPSHOTS
from plsbench.experiments.stage import Request


def get(stage, path, **headers):
    link = urlsplit(stage.link)
    connection = http.client.HTTPConnection(link.hostname, link.port, timeout=60)
    try:
        connection.request("GET", path.replace("TOKEN", link.path.strip("/")), headers=headers)
        response = connection.getresponse()
        return response.status, response.headers, response.read()
    finally:
        connection.close()


def talk(stage, conversation, **options):
    async def connect():
        async with (
            asyncio.timeout(60),
            aiohttp.ClientSession() as client,
            client.ws_connect(stage.link + "live", max_msg_size=0, **options) as line,
        ):
            return await conversation(line)

    return asyncio.run(connect())


def snapshots_until(stage, last_s):
    async def listen(line):
        seen = []
        while not seen or seen[-1]["air_s"] != last_s:
            stage.requests()  # as a run does, which also sends what is waiting
            try:
                seen += (await line.receive_json(timeout=0.02))["snapshots"]
            except TimeoutError:
                continue
        return seen

    return talk(stage, listen)


def server_id():
    (server,) = (child for child in multiprocessing.active_children() if child.name == "dashboard")
    return server.pid


def test_each_link_is_new_is_on_loopback_and_goes_to_standard_error(capsys):
    links = []
    for _ in range(2):
        with open_dashboard() as stage:
            links.append(urlsplit(stage.link))
            assert capsys.readouterr() == ("", f"Dashboard: {stage.link}\n")
            assert get(stage, "/TOKEN/")[0] == 200
            with socket.socket() as other:  # it would be taken if the server listened on every address
                other.bind(("127.0.0.2", links[-1].port))
    assert {link.hostname for link in links} == {"127.0.0.1"}
    assert links[0].path != links[1].path
    assert len(links[0].path) > 32
    assert multiprocessing.active_children() == []


def test_only_the_whole_link_from_its_own_page_is_answered(stage):
    status, headers, page = get(stage, "/TOKEN/")
    assert (status, b"<title>plsbench" in page) == (200, True)
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert get(stage, "/TOKEN/bokeh.min.js", Host="localhost:8000")[0] == 200  # as through an SSH tunnel
    assert get(stage, "/TOKEN")[0] == 302
    for path in ("/", "/page.js", "/live", "/TOKENx/", "/x/TOKEN/", "/%C3%A9/"):
        status, _, text = get(stage, path)
        assert (status, b"whole link" in text) == (403, True), path
    for path in ("/TOKEN/absent.js", "/TOKEN/../server.py", "/TOKEN/..%2Fserver.py"):
        assert get(stage, path)[0] == 404, path
    for header in ({"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "localhost.example"}):
        assert get(stage, "/TOKEN/", **header)[0] == 403, header
    with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
        talk(stage, None, origin="http://127.0.0.1:1")


def test_a_port_in_use_is_bad_input():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port} .Address already in use"), open_dashboard(port):
            pass


def test_a_late_browser_gets_the_history_in_order_as_plain_data(stage):
    for step in range(5):
        stage.show({"air_s": step, "levels": np.array([step, np.nan]), "count": np.int64(7), "text": "a\nb"})
    expected = [{"air_s": step, "levels": [step, None], "count": 7, "text": "a\nb"} for step in range(5)]
    assert snapshots_until(stage, 4) == expected


def test_good_requests_reach_the_run_and_bad_ones_only_get_an_answer(stage, asked):
    bad = {
        '{"eve_power_db": 21}': "eve_power_db",
        '{"eve_power_db": NaN}': "finite",
        '{"eve_position_m": [1]}': "eve_position_m",
        '{"seek_s": 1}': "seek_s",
        "[": "JSON",
    }

    async def ask(line):
        for text, cause in bad.items():
            await line.send_str(text)
            assert cause in (await line.receive_json())["refused"]
        await line.send_str(json.dumps({"attack": False, "eve_position_m": [1, 2]}))

    talk(stage, ask)
    assert asked(stage) == Request(attack=False, eve_position_m=(1, 2))


def test_a_rush_of_requests_is_merged_and_ends_on_the_last(stage):
    async def drag(line):
        await line.send_json({"attack": True})
        for power_db in np.linspace(-40, 20, 500):
            await line.send_json({"eve_power_db": power_db})

    talk(stage, drag)
    requests = []
    while not requests or requests[-1].eve_power_db != 20:
        requests += stage.requests()
    assert requests[0].attack
    assert len(requests) < 100


def test_a_frozen_server_cannot_hold_the_run_up_and_then_catches_up(stage):
    get(stage, "/TOKEN/")
    os.kill(server_id(), signal.SIGSTOP)
    try:
        for step in range(5000):  # far more than a socket holds, so a call that waited would hang here
            stage.show({"air_s": step, "filling": "x" * 2000})
            assert stage.requests() == []
    finally:
        os.kill(server_id(), signal.SIGCONT)
    steps = [snapshot["air_s"] for snapshot in snapshots_until(stage, 4999)]
    assert steps == sorted(steps)
    assert steps[-HISTORY_SNAPSHOTS:] == list(range(5000 - HISTORY_SNAPSHOTS, 5000))
    assert len(steps) < 4000


def test_the_run_outlives_its_dashboard(stage):
    get(stage, "/TOKEN/")
    os.kill(server_id(), signal.SIGKILL)
    for step in range(2000):
        stage.show({"air_s": step, "filling": "x" * 2000})
        assert stage.requests() == []
