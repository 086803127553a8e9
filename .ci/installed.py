"""What must work with the wheel alone. `wheel` runs this in the environment that it has installed."""

import importlib.util
import json
import os
import re
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import numpy as np

PLSBENCH = str(Path(sys.executable).with_name("plsbench"))
FILES = {str(path) for path in metadata.files("plsbench") if path.parts[0] != ".."}
NEED_AN_EXTRA = ("plsbench.training.", "plsbench.experiments.sweep.cluster")


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([PLSBENCH, *arguments, "--json"], text=True, **pipes)


def finish(process):
    summary, log = process.communicate(timeout=600)
    assert process.returncode == 0, log
    return json.loads(summary)


def cached_kernels():
    return {path: path.stat().st_mtime_ns for path in Path(os.environ["XDG_CACHE_HOME"]).rglob("*.nbc")}


def the_wheel_holds_every_folder_and_nothing_else():
    assert {name.split("/")[0] for name in FILES if ".dist-info/" not in name} == {"plsbench"}
    committed = Path("committed.txt").read_text().splitlines()
    folders = {name.split("/")[0] for name in committed if re.fullmatch(r"\w+/__init__\.py", name)}
    expected = {f"plsbench/{name}" for name in committed if name.split("/")[0] in folders}
    assert not (differing := expected ^ {name for name in FILES if name.startswith("plsbench/")}), differing


def every_module_imports_without_the_extras():
    assert not any(map(importlib.util.find_spec, ("torch", "onnx", "dask", "adi", "iio", "SoapySDR")))
    sources = (name.removesuffix(".py").removesuffix("/__init__") for name in FILES if name.endswith(".py"))
    for module in sorted(name.replace("/", ".") for name in sources):
        if not module.startswith(NEED_AN_EXTRA):
            importlib.import_module(module)


def a_missing_extra_names_its_command():
    radios = ("--set", "alice.device=pluto:ip:127.0.0.1", "--set", "bob.device=pluto:ip:127.0.0.2")
    for extra, *command in [
        ("cluster", "sweep", "sim-snr"),
        ("train", "train", "rsu-detector"),
        ("pluto", "run", "pluto-pair", *radios),
    ]:
        process = start(*command)
        _, log = process.communicate(timeout=120)
        assert process.returncode == 2, log
        assert f'pip install ".[{extra}]"' in log, log


def every_shipped_model_loads():
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    from plsbench.models.runtime import shipped_path

    models = [shipped_path(Path(name).name) for name in FILES if name.endswith(".onnx")]
    assert models
    assert all(onnxruntime.InferenceSession(model).get_outputs() for model in models)


def the_office_gives_a_key():
    summary = finish(start("run", "sim-office", "--duration", "6", "--seed", "1"))
    assert summary["keys_match"]
    assert summary["secret_bits"] > 0


def the_dashboard_serves_an_attack():
    process = start("run", "sim-pilot-attack", "--dashboard", "--duration", "6", "--seed", "1")
    link = next(line.split()[1] for line in process.stderr if line.startswith("Dashboard: "))
    browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    parts = re.findall(r'(?:src|href)="([\w.-]+)"', browser.open(link).read().decode())
    assert "bokeh.min.js" in parts
    assert all(browser.open(link + name).read() for name in parts)
    summary = finish(process)
    assert summary["alarms"]
    assert summary["detectors"]["pilot-network"]["attacked"]


def the_roadside_unit_catches_the_spoofer():
    summary = finish(start("run", "sim-rsu", "--seed", "1"))
    assert summary["caught_passes"] > 0


def a_trace_is_analysed():
    rng = np.random.default_rng(1)
    views = rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 3)) * [0.1, 0.1, 2]
    np.savetxt("trace.csv", views, delimiter=",", header="alice,bob,eve", comments="")
    summary = finish(start("analyze", "trace.csv"))
    assert summary["min_entropy_per_probe"] > 0
    assert Path(summary["report"]).stat().st_size


def the_kernels_are_compiled_only_once():
    before = cached_kernels()
    assert before
    a_trace_is_analysed()
    assert cached_kernels() == before


def check(*steps):
    for step in steps:
        started = time.monotonic()
        step()
        print(f"{step.__name__.replace('_', ' ')} ({time.monotonic() - started:.0f} s)", flush=True)


check(the_wheel_holds_every_folder_and_nothing_else, every_module_imports_without_the_extras)
with ThreadPoolExecutor() as pool:  # most of the time goes to compiling, and these two need other kernels
    live = pool.submit(check, the_office_gives_a_key, the_dashboard_serves_an_attack)
    check(
        a_missing_extra_names_its_command,
        every_shipped_model_loads,
        the_roadside_unit_catches_the_spoofer,
        a_trace_is_analysed,
    )
    live.result()
check(the_kernels_are_compiled_only_once)
