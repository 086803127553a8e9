"""The commands that set a testbed up."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from .app import Debug, Json, Overrides, Seed, report, with_option


def init(
    path: Path = Path("experiment.toml"),
    /,
    *,
    template: str = "pluto-pair",
    network: str | None = None,
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Write a commented experiment file.

    Parameters
    ----------
    path
        The new file.
    template
        pluto-pair, b210-pair, mixed-testbed, or a simulated one such as sim-office.
    network
        HOST:PORT of Alice's host, for a testbed spread over hosts. It also makes their keys.
    """
    from ..experiments.init import init_experiment, is_roadside

    made = [str(item) for item in init_experiment(path, template, network)]
    is_simulated = template.startswith("sim-")
    step = "Next" if is_simulated else "Put your radios' addresses in it (plsbench doctor --list), then"
    command = "run" if is_roadside(template) or (is_simulated and not network) else "doctor"
    advice = f"{step}: {shlex.join(['plsbench', command, str(path)])}"
    report({"created": made}, as_json, lambda _: print(f"Wrote {' and '.join(made)}.\n{advice}"))


def doctor(
    experiment: str | None = None,
    /,
    *,
    node: str | None = None,
    list_usb: Annotated[bool, Parameter(name="--list")] = False,
    off: bool = False,
    overrides: Overrides = (),
    as_json: Json = False,
    debug: Debug = False,
) -> int:
    """Check the libraries and an experiment's radios and links, and name the fix for each failure.

    Parameters
    ----------
    experiment
        Its radios are opened, and each transmitter sends a few dozen bursts to itself.
    node
        Check only this node. In a testbed spread over hosts, it is Alice by default.
    list_usb
        List the radios on USB, with what to put in the experiment file.
    off
        Switch off the experiment's transmitters, should a crash have left one on.
    """
    from ..base import InputError
    from ..experiments.doctor import examine, switch_all_off
    from ..experiments.experiment import load_experiment
    from ..radio import usb_radios
    from .bench_report import print_check, print_usb_radios

    if list_usb:
        report({"radios": [asdict(radio) for radio in usb_radios()]}, as_json, print_usb_radios)
        return 0
    settings = load_experiment(experiment, overrides) if experiment else None
    if off and not settings:
        raise InputError("--off needs the experiment whose radios to switch off")
    checks = []
    for check in switch_all_off(settings, node) if off and settings else examine(settings, node):
        checks.append(check)
        if not as_json:
            print_check(check)
    passed = all(check.passed for check in checks)
    report({"passed": passed, "checks": [asdict(check) for check in checks]}, as_json, lambda _: None)
    return 0 if passed else 1


def monitor(
    experiment: str,
    /,
    *,
    duration: float | None = None,
    seed: Seed = None,
    overrides: Overrides = (),
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Show SNR, clipping, loss and reciprocity live, and say what is wrong. It makes no key.

    Parameters
    ----------
    experiment
        A TOML file, or a shipped experiment.
    duration
        Seconds of air time. By default it runs until Ctrl-C.
    """
    from ..experiments.experiment import load_experiment
    from ..experiments.monitor import monitor as watch_link
    from .bench_report import print_reading, show_readings

    settings = load_experiment(experiment, with_option(overrides, "duration_s", duration))
    with show_readings() as show:
        reading = watch_link(settings, duration, seed=seed, show=show)
    report(reading, as_json, print_reading)


def calibrate(
    experiment: str,
    /,
    *,
    out: Path | None = None,
    received_dbm: float | None = None,
    seed: Seed = None,
    overrides: Overrides = (),
    as_json: Json = False,
    debug: Debug = False,
) -> None:
    """Measure Alice's and Bob's radios against each other, and save what runs should correct.

    Parameters
    ----------
    experiment
        A TOML file, or a shipped experiment.
    out
        The file to write. By default NAME.calibration.json beside the experiment, where runs look for it.
    received_dbm
        The probes' power at each receiver, if you have measured it. It makes the levels in dBm exact.
    """
    from ..experiments.calibrate import calibrate as measure
    from ..experiments.experiment import load_experiment
    from ..experiments.toml_files import calibration_path
    from .bench_report import print_calibration
    from .progress import show_progress

    settings = load_experiment(experiment, overrides)
    with show_progress(None) as watch:
        summary = measure(
            settings, out or calibration_path(experiment), seed=seed, received_dbm=received_dbm, watch=watch
        )
    is_found = load_experiment(experiment, overrides).calibration == summary["out"]
    report(summary, as_json, lambda _: print_calibration(summary, is_found=is_found))


COMMANDS = (init, doctor, monitor, calibrate)
