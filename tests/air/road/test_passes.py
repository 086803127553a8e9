"""The closed loop: honest traffic, each attacker, and the detectors that judge them."""

import numpy as np
import pytest

from plsbench.air.road import (
    MANOEUVRES,
    Encounter,
    Mimic,
    RoadScene,
    RoadSettings,
    SpooferSettings,
    State,
    detector_for,
    load_attacker,
    manoeuvres,
    simulate_passes,
)
from plsbench.air.road.vehicles import arriving, manoeuvring
from plsbench.base import InputError
from plsbench.models.roadside import SHIPPED_DETECTOR, TESTS, alarmed, fit_limits
from plsbench.models.roadside.physics import physics_scores
from plsbench.sensing import SensingSettings, signals

SCENE = RoadScene()


@pytest.fixture(scope="module")
def detector():
    return detector_for(SCENE, SHIPPED_DETECTOR, lambda *_: pytest.fail("the shipped thresholds are stale"))


def driven(attacker, count, rng):
    return simulate_passes(SCENE, manoeuvres(SCENE, rng), rng, attacker, count)


def raised(detector, each):
    return {alarm.test for alarm in detector.judge(each.track).alarms}


@pytest.mark.parametrize("name", MANOEUVRES)
def test_a_manoeuvre_ends_in_its_lane_at_the_speeds_that_it_states(name, rng):
    states = manoeuvring(name, SCENE, rng).states
    np.testing.assert_allclose(np.gradient(states[:, :2], 0.05, axis=0), states[:, 2:], atol=0.1)
    assert states[[0, -1], 1] == pytest.approx(
        [SCENE.road.lanes_m[lane] for lane in MANOEUVRES[name]], abs=0.8
    )


def test_honest_cars_are_followed_closely_and_seldom_raise_an_alarm(detector, rng):
    passes = driven(None, 24, rng)
    assert not any(each.is_spoofed for each in passes)
    assert sum(bool(raised(detector, each)) for each in passes) <= 1
    assert np.mean([each.errors for each in passes], axis=(0, 1)) == pytest.approx((0.15, 0.016), rel=0.3)
    innovations = np.concatenate([each.track["innovation"][each.track["is_seen"]] for each in passes])
    assert 1.5 < innovations.mean() < 3.3  # 3 for a filter whose vehicles accelerate as hard as it allows


@pytest.mark.parametrize(
    ("name", "caught_by", "passes"),
    [
        ("ppo", {"echo power", "replica", "innovation", "stuck bearing"}, set()),
        ("greedy", {"echo power", "replica", "range and Doppler", "innovation", "stuck bearing"}, set()),
        ("waiting", {"echo power", "replica", "range and Doppler", "stuck bearing"}, set()),
        ("smooth", {"innovation", "stuck bearing"}, {"replica", "range and Doppler"}),
    ],
)
def test_each_attacker_captures_the_beam_and_is_caught(name, caught_by, passes, detector, rng):
    spoofed = [each for each in driven(load_attacker(name), 6, rng) if each.is_spoofed]
    assert len(spoofed) >= 5
    for each in spoofed:
        assert np.median(each.track["cosine"][-10:]) == pytest.approx(SCENE.spoofer.cosine, abs=0.01)
        assert caught_by <= raised(detector, each)
        assert not passes & raised(detector, each)


def test_an_attacker_who_pulls_the_beam_away_and_falls_silent_is_caught(detector, rng):
    passes = driven(Mimic(length=0.15, power_db=1), 12, rng)
    lost = [each for each in passes if not each.track["is_seen"][-15:].any()]
    assert lost
    assert all("lost echo" in raised(detector, each) for each in lost)


def test_a_car_that_stops_on_the_surfaces_bearing_raises_no_physical_alarm(detector, rng):
    braking_s = np.minimum(np.arange(100) * 0.05, 3.0)
    states = np.stack(
        [14 * braking_s - 7 / 3 * braking_s**2, np.full(100, 21), 14 - 14 / 3 * braking_s, np.zeros(100)], 1
    )
    passes = simulate_passes(SCENE, [arriving("stops", states, 0, SCENE, rng) for _ in range(6)], rng)
    assert all(
        each.truth["radial_m_s"][-5] == 0 and abs(each.truth["cosine"][-1] - 0.3) < 0.1 for each in passes
    )
    assert all(raised(detector, each) <= {"STL"} for each in passes)


def test_scores_only_rise_so_an_alarm_never_falls(rng):
    (attacked,) = driven(load_attacker("greedy"), 1, rng)
    scores = np.array([physics_scores(attacked.track[:slots], SCENE.sensing) for slots in range(1, 68)])
    assert (scores[1:] >= scores[:-1] - 1e-9).all()


def test_an_stl_alarm_names_a_clause_of_the_tracks_own_formula(detector, rng):
    named = 0
    for each in driven(load_attacker("ppo"), 6, rng):
        formula = detector.logic.kinds.formulas[detector.logic.classify(signals(each.track)[None])[0]]
        for alarm in detector.judge(each.track).alarms:
            named += alarm.test == "STL" and alarm.reason.partition(" fails by ")[0] in formula
    assert named >= 3


def test_thresholds_hold_their_false_alarm_rate_on_an_exponential_tail(rng):
    rates = [
        alarmed(rng.exponential(size=(4000, 7)), fit_limits(rng.exponential(size=(480, 7))))
        .any(axis=1)
        .mean()
        for _ in range(20)
    ]
    assert np.mean(rates) == pytest.approx(0.002, abs=0.0015)
    with pytest.raises(InputError, match="30 honest passes"):
        fit_limits(np.zeros((5, len(TESTS))))


def test_another_scene_gets_thresholds_of_its_own():
    scene = RoadScene(
        SensingSettings(track_slots=16, antennas=8, power_dbm=45), RoadSettings(section_dbsm=20)
    )
    detector = detector_for(scene, SHIPPED_DETECTOR)
    assert detector.limits["echo power"].usual == pytest.approx(21, abs=1)
    assert "STL" not in detector.limits


@pytest.mark.parametrize(("position_m", "is_in_reach"), [((5, 15), True), ((5, 40), False)])
def test_a_surface_can_only_add_delay(position_m, is_in_reach, rng):
    scene = RoadScene(spoofer=SpooferSettings(position_m=position_m, gain=32))
    encounter = Encounter.at(scene, manoeuvring("middle lane", scene, rng), 30, scene.spoofer.cosine, None)
    assert encounter.feasible.any() == is_in_reach


def test_eq_20_charges_only_the_excess():
    assert State(0, 20, 10).inconsistency(State(1.4, 20.3, 10.15), 0.05) == pytest.approx(0, abs=1e-9)
    assert State(0, 20, 10).inconsistency(State(2.5, 19, 9), 0.05) == pytest.approx(1 + 0.7 + 0.85)


def test_a_road_that_the_unit_cannot_see_is_refused(rng):
    scene = RoadScene(SensingSettings(power_dbm=-20, antennas=8, pulses=32))
    with pytest.raises(InputError, match="found none of 200"):
        simulate_passes(scene, manoeuvres(scene, rng), rng, count=1)
