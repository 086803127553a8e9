"""The attack over a whole pass: how PPO learns it, and what it costs the beam (Figs. 9, 10)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...air.road import Attacker, Drive, Encounter, Pass, Policy, RoadScene, Vehicle, drives, manoeuvres
from ...air.road.vehicles import manoeuvring
from ...base import Floats, db_to_power
from ...sensing import achievable_rate
from ...traces.page import new_figure
from ..study import Claim, Study

_POLICIES = {"ppo": "with the mask", "ppo-unmasked": "without the mask"}
_RATE_SLOTS = 25


def _resting_reward(drive: Drive) -> float:
    reward = 0.0
    while not drive.tracker.is_done:
        reward -= drive.step(None)
    return reward


def learning(
    study: Study, scene: RoadScene, attackers: Mapping[str, Attacker], rng: np.random.Generator
) -> list[Claim]:
    figure, ends = new_figure(8, 3), {}
    axes = figure.subplots()
    for name, label in _POLICIES.items():
        policy = attackers[name]
        assert isinstance(policy, Policy)
        curve = policy.model.about["curve"]
        axes.plot(curve["episodes"], curve["reward"], label=f"PPO {label}")
        ends[name] = np.mean(curve["reward"][-10:]), np.mean(curve["spoofed"][-10:])
    honest = drives(scene, manoeuvres(scene, rng), rng)
    resting = float(np.mean([_resting_reward(next(honest)) for _ in range(24)]))
    axes.axhline(resting, color="grey", ls="--", label="no attack")
    axes.set(xlabel="Episodes", ylabel="Reward of an episode")
    axes.legend(loc="lower right")
    study.page.heading("A whole pass")
    study.page.paragraph(
        "From here on an echo's Doppler is two-way and signed, g is 1, and a slot comes every 50 ms."
    )
    study.page.figure(
        figure,
        "fig09-reward",
        "Fig. 9. The reward is minus the breach of eq. 20, as recorded in training. Honest tracks break "
        "it too, through noise and lane changes.",
    )
    (masked, masked_share), (free, free_share) = ends.values()
    return [
        Claim(
            "Without the mask, PPO earns more by not attacking",
            "a higher reward, and no attack",
            f"reward {free:.0f} against {masked:.0f}; "
            f"it spoofs {free_share:.0%} of passes against {masked_share:.0%}",
            bool(free > masked and free_share < masked_share / 2),
        )
    ]


def _rates(each: Pass, scene: RoadScene) -> Floats:
    """(2, slots): with the unit's beam, and with one right on the vehicle."""
    beams = np.array([each.track["beam"], each.truth["cosine"]])
    return achievable_rate(each.truth["range_m"], each.truth["cosine"], beams, scene.sensing)


def _papers_rate_loss(scene: RoadScene) -> float:
    """Its car starts at (3, 21) m under an aligned beam, and its slots follow one another without a pause."""
    states = np.array([[3 + 10 * scene.sensing.slot_s * slot, 21, 10, 0] for slot in range(_RATE_SLOTS)])
    car = Vehicle("the paper's", states, db_to_power(np.full(_RATE_SLOTS, scene.road.section_dbsm)))
    cosines = states[:, 0] / (ranges_m := np.hypot(states[:, 0], states[:, 1]))
    # The beam turns to the surface in the slot after her echo first outdoes the car's.
    encounters = [
        Encounter.at(scene, car, slot, cosine, None) for slot, cosine in enumerate(cosines.tolist())
    ]
    first = next(
        slot
        for slot, each in enumerate(encounters)
        if abs(each.surface.amplitude) > abs(each.vehicle.amplitude)
    )
    beams = np.where(np.arange(_RATE_SLOTS) > first, scene.spoofer.cosine, cosines)
    held, aligned = achievable_rate(ranges_m, cosines, np.array([beams, cosines]), scene.sensing).sum(axis=1)
    return float(1 - held / aligned)


def beam_tracking(
    study: Study,
    scene: RoadScene,
    attackers: Mapping[str, Attacker],
    spoofed: Sequence[Pass],
    rng: np.random.Generator,
) -> list[Claim]:
    steady = replace(scene, road=scene.road.model_copy(update={"speeds_m_s": (10.0, 10.0)}))
    vehicle, figure = manoeuvring("middle lane", steady, rng), new_figure(8, 3.2)
    bearing, rate = figure.subplots(1, 2)
    for name, style in (("ppo", "-"), ("ppo-unmasked", "--"), (None, "-")):
        shown = Drive(scene, vehicle, np.random.default_rng(study.seed)).finish(
            attackers[name] if name else None
        )
        bearing.plot(
            np.degrees(np.arccos(shown.track["cosine"])),
            style,
            label=f"PPO {_POLICIES[name]}" if name else "no attack",
        )
        rate.plot(_rates(shown, scene)[0], style)
    bearing.set(xlabel="Slot", ylabel="Sensed bearing, degrees")
    rate.set(xlabel="Slot", ylabel="Achievable rate, bit/s/Hz")
    bearing.legend()
    study.page.figure(
        figure,
        "fig10-beam-tracking",
        "Fig. 10. One car in the middle lane. A captured beam stays on the surface while she keeps it up.",
    )
    losses = []
    for each in spoofed:
        ours, aligned = _rates(each, scene)[:, each.errors[:, 0] > 1][:, :_RATE_SLOTS].sum(axis=1)
        losses.append(1 - ours / aligned)
    loss = _papers_rate_loss(scene)
    return [
        Claim(
            "A captured beam costs the vehicle's link much of its rate",
            f"28% in {_RATE_SLOTS} slots",
            f"{loss:.0%} for the paper's car; a median of {np.median(losses):.0%} over our passes",
            abs(loss - 0.28) <= 0.05,
        )
    ]
