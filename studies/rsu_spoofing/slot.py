"""One slot, on the paper's terms: a one-way Doppler, and a search of positive frequencies (Figs. 7, 8)."""

import math

import numpy as np

from ...air.road import SpooferSettings
from ...base import SPEED_OF_LIGHT_M_S, Flags, Floats, db_to_power
from ...sensing import (
    Reflection,
    SensingSettings,
    beam_gain,
    feasible_spoofs,
    likeliest_bearing_deg,
    matched_output,
    path_gain,
)
from ...traces.page import new_figure
from ..legends import legend_below
from ..study import Claim, Study

SETTING = SensingSettings(frequency_hz=28e9 * SPEED_OF_LIGHT_M_S / 3e8)
"""With the wavelength that the paper's c = 3e8 gives, on which the echoes' relative phase depends."""
GAINS = {"g = 32, as printed": 32.0, "g = 1, physical": 1.0, "g = 1/√32": 32**-0.5}
SEARCH_HZ = np.arange(0.5, 1000.1, 0.5)

_RANGE_M, _COSINE, _SPEED_M_S = math.hypot(3, 21), 3 / math.hypot(3, 21), 10.0
_TRUE_DEG = math.degrees(math.acos(_COSINE))
_HZ_PER_M_S = _COSINE / SETTING.wavelength_m
VEHICLE_GAIN = path_gain(_RANGE_M, float(db_to_power(7)), SETTING.wavelength_m)


def echoes(beam_deg: float, gain: float, spoof_hz: float = 0.0) -> tuple[Reflection, Reflection]:
    """The car at (3, 21) m and 10 m/s, and the surface."""
    beam, spoofer = math.cos(math.radians(beam_deg)), SpooferSettings(gain=gain)
    surface_gain = path_gain(spoofer.range_m, spoofer.section_m2(SETTING.wavelength_m), SETTING.wavelength_m)
    to_car, to_surface = beam_gain([_COSINE, spoofer.cosine], beam, SETTING.antennas).tolist()
    return (
        Reflection(VEHICLE_GAIN * to_car, _RANGE_M, _COSINE, _SPEED_M_S * _HZ_PER_M_S),
        Reflection(surface_gain * to_surface, _RANGE_M, spoofer.cosine, spoof_hz, spoofer.step_s),
    )


def peak_hz(reflections: tuple[Reflection, Reflection]) -> float:
    return float(SEARCH_HZ[np.linalg.norm(matched_output(reflections, SEARCH_HZ, SETTING), axis=1).argmax()])


def _feasible(beams_deg: Floats, gain: float, spoofs_hz: Floats) -> Flags:
    return np.array([feasible_spoofs(*echoes(beam, gain), spoofs_hz, SETTING.slot_s) for beam in beams_deg])


def spoofing_sets(study: Study) -> list[Claim]:
    beams_deg, spoofs_hz = np.arange(60, 110.01, 0.1), np.arange(1.0, 1001)
    speeds_m_s, figure, open_shares = spoofs_hz / _HZ_PER_M_S, new_figure(8, 3), []
    is_aligned, is_error = (beams_deg > 78) & (beams_deg < 84), np.abs(speeds_m_s - _SPEED_M_S) > 1
    for axes, (name, gain) in zip(figure.subplots(1, 3, sharey=True), GAINS.items(), strict=True):
        feasible = _feasible(beams_deg, gain, spoofs_hz)
        open_shares.append(feasible[is_aligned][:, is_error].any(axis=1).mean())
        axes.imshow(
            feasible.T, "Blues", aspect="auto", origin="lower", extent=(60, 110, 0, speeds_m_s[-1]), vmax=1.4
        )
        axes.plot(_TRUE_DEG, _SPEED_M_S, "o", color="C1", label="the car")
        axes.set(title=name, xlabel="Beam, degrees")
    figure.axes[0].set_ylabel("Spoofed speed, m/s")
    legend_below(axes)
    study.page.heading("One slot")
    study.page.figure(
        figure,
        "fig07-feasible-spoofs",
        "Fig. 7. In blue, the speeds that eq. 13 lets the surface fake. g scales its echo: "
        "the paper's 32 counts its area twice.",
    )
    reach_m_s = speeds_m_s[_feasible(np.array([85.0]), 32, spoofs_hz)[0]]
    return [
        Claim(
            "No spoof for beams from 78 to 84 degrees",
            "none",
            "{:.0%} of those beams admit one as printed, {:.0%} at g = 1, {:.0%} at g = 1/√32".format(
                *open_shares
            ),
            bool(open_shares[0] == 0),
        ),
        Claim(
            "A beam 3.1 degrees off admits a wide range of speeds",
            "0.1 to 60 m/s",
            f"{reach_m_s.min():.1f} to {reach_m_s.max():.0f} m/s",
            bool(reach_m_s.min() < 0.2 and reach_m_s.max() >= 60),
        ),
    ]


def spoofed_bearings(study: Study, rng: np.random.Generator) -> list[Claim]:
    spoofs_hz, bearings_deg = np.arange(25, 1000, 50), np.arange(0.05, 180, 0.05)
    trials, figure, means = 40 if study.is_quick else 200, new_figure(8, 3), {}
    for axes, (name, gain) in zip(figure.subplots(1, 3, sharey=True), GAINS.items(), strict=True):
        for beam_deg, style in ((75, "-"), (82, "-o"), (85, "--"), (95, ":")):
            peaks = [
                matched_output(both, np.array([peak_hz(both)]), SETTING)
                for both in (echoes(beam_deg, gain, spoof_hz) for spoof_hz in spoofs_hz.tolist())
            ]
            noise = rng.normal(
                0, (SETTING.noise_power / 2) ** 0.5, (len(peaks), trials, 2 * SETTING.antennas)
            )
            means[gain, beam_deg] = likeliest_bearing_deg(
                np.array(peaks) + noise.view(complex), bearings_deg
            ).mean(axis=1)
            axes.plot(spoofs_hz, means[gain, beam_deg], style, markersize=2.5, label=f"beam at {beam_deg}°")
        axes.set(title=name, xlabel="Spoof, Hz")
    figure.axes[0].set_ylabel("Mean estimate, degrees")
    legend_below(axes)
    study.page.figure(
        figure,
        "fig08-spoofed-bearing",
        f"Fig. 8. The likeliest bearing, over {trials} draws of noise. The car is at 81.9° and the "
        "surface at 71.6°. Where neither echo stands above the noise, the mean drifts towards 90°.",
    )
    spoofed_deg = float(np.median(means[32, 85][spoofs_hz >= 600]))
    return [
        Claim(
            "The bearing is spoofed to 92 degrees",
            "92°",
            f"{spoofed_deg:.1f}°, the surface's own",
            abs(spoofed_deg - 92) < 2,
        ),
        Claim(
            "The bearing is off by about 11 degrees",
            "11°",
            f"{abs(spoofed_deg - _TRUE_DEG):.1f}°",
            9 < abs(spoofed_deg - _TRUE_DEG) < 13,
        ),
    ]
