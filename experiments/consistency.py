"""What an experiment's sections require of one another. Each check raises a ValueError with the fix."""

from typing import TYPE_CHECKING

from ..nodes import BOB, SENDERS
from ..nodes.guard import KEYED
from ..radio import FFT_SIZE, GUARD, MAX_OFFSET_SUBCARRIERS

if TYPE_CHECKING:
    from .experiment import Experiment


def check_consistency(experiment: "Experiment") -> None:
    for check in (_check_uplink, _check_attack, _check_surface, _check_devices):
        check(experiment)
    if experiment.is_simulated:
        _check_simulation(experiment)


def _check_devices(experiment: "Experiment") -> None:
    nodes = experiment.nodes
    real = [name for name, node in nodes.items() if not node.is_simulated]
    if real and (simulated := [name for name in nodes if name not in real]):
        raise ValueError(f"{real[0]} has a real radio and {simulated[0]} a simulated one; give each a device")
    if not experiment.network and len({node.device for node in nodes.values()}) < len(real):
        raise ValueError("two nodes have the same device; on one host, tell radios apart by serial number")


def _check_simulation(experiment: "Experiment") -> None:
    air, radio = experiment.air, experiment.radio
    guard_s, longest_s = 2 * GUARD / radio.sample_rate_hz, air.delay_profile()[0].max()
    if longest_s > guard_s:
        raise ValueError(
            f"the longest path ({longest_s * 1e9:.0f} ns) is beyond the probe's guard "
            f"({guard_s * 1e9:.0f} ns); lower air.delay_spread_s or radio.sample_rate_hz"
        )
    ppm = air.front_end.oscillator_ppm + air.front_end.oscillator_drift_ppm
    if 2e-6 * ppm * radio.frequency_hz > MAX_OFFSET_SUBCARRIERS * radio.sample_rate_hz / FFT_SIZE:
        raise ValueError(
            "the carriers could differ by more than the receiver searches; raise radio.sample_rate_hz, "
            "or lower air.front_end.oscillator_ppm"
        )
    if experiment.alice.position_m == experiment.bob.position_m:
        raise ValueError("alice.position_m and bob.position_m are the same; move one")


def _check_uplink(experiment: "Experiment") -> None:
    guard, uplink, users = experiment.guard, experiment.uplink, len(experiment.users) + 1
    if not uplink:
        detectors = [f"the detector {name}" for name in guard.in_use if name != KEYED]
        if needy := detectors + ["users"] * (users > 1):
            raise ValueError(f"{needy[0]} can work only on the uplink; add an [uplink] section")
    elif uplink.pilot_length <= (needed := users * (1 + guard.is_keyed)):
        raise ValueError(
            f"uplink.pilot_length should be above {needed} for {users} users, to leave room for noise"
        )
    if users > 1 and any(node.device.startswith("pluto:") for node in experiment.nodes.values()):
        raise ValueError("PlutoSDRs have no hardware time, so their uplink has only Bob; remove the users")


def _check_surface(experiment: "Experiment") -> None:
    if experiment.keys.ris and experiment.schedule.delay(BOB) >= 0.5:
        raise ValueError(
            "under a RIS threat a probe and its reply share one realisation, so probing.turnaround_s should "
            "be under half the time between probes"
        )
    if not (ris := experiment.air.ris):
        return
    if len(experiment.eves) != 1 or not experiment.is_simulated:
        raise ValueError(
            "air.ris needs simulated radios, and exactly one Eve under [[eves]] to own the surface"
        )
    if experiment.network or experiment.uplink or experiment.transmitters != SENDERS:
        raise ValueError("air.ris does not go with [network], [uplink] or an attacker on the air; remove one")
    if max(ris.paths, ris.aimed_modes) > min(ris.element_count, ris.paths):
        raise ValueError("air.ris needs at least as many elements as paths, and paths as aimed_modes")


def _check_attack(experiment: "Experiment") -> None:
    attack, is_on_air = experiment.attack, experiment.attack and not experiment.attack.software
    is_streamed = experiment.record.iq == "continuous" and experiment.is_simulated
    if experiment.schedule.delay(BOB) >= 1 and (is_on_air or is_streamed):
        needy = "an attacker on the air" if is_on_air else "simulated continuous IQ"
        raise ValueError(f"{needy} needs each reply before the next probe; lower probing.turnaround_s")
    if not attack or not is_on_air:
        return
    if not experiment.eves:
        raise ValueError(
            "the attacker is the first Eve; add one under [[eves]], or set attack.software = true"
        )
    if not experiment.is_simulated and not attack.on_air:
        raise ValueError(
            "Eve would transmit on a real radio; allow it by attack.on_air = true, or set attack.software"
        )
    if attack.power_db > experiment.most_attack_db:
        raise ValueError(
            f"attack.power_db above {experiment.most_attack_db:g} would clip; lower Eve's tx_backoff_db"
        )
