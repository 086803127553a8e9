"""The mutual-information gap as the paper derives it, and the gap that an able Eve leaves."""

import numpy as np
from scipy import linalg

from ...air.ris import RisModel
from ...base import Floats, db_to_power
from ...keys.ris_threat import gap_bits
from ...traces.page import new_figure
from ..study import Claim, Study

_ANGLE_DRAWS = 2000
_DISTORTION_DB = -40.0
_SNRS_DB, _LABEL_M = (10, 30, 50), 18.0  # the map's lines, and where it is blank
_RAYLEIGH_VARIANCE = 1 - np.pi / 4  # of the amplitude, over the mean power


def paper_gap_bits(model: RisModel, eigenvalues: Floats) -> float:
    """Eq. 42. `eigenvalues` are those of one unit wave's covariance over all angles."""
    path_power, noise = model.path_power(model.distance_m), model.noise_power
    modes = eigenvalues * model.paths * path_power
    unknown = db_to_power(model.gain_db) * (path_power + noise) * np.sum(modes / (modes + noise))
    return float(
        np.log2((model.channel_power + noise) * (unknown + 1) / (2 * model.channel_power + noise)) / 2
    )


def secret_bits(model: RisModel, distortion_db: float = -np.inf) -> float:
    """From one realisation's amplitude, taken as Gaussian, against an Eve who knows the angles."""
    signal = _RAYLEIGH_VARIANCE * model.channel_power
    bobs = (model.noise_power + db_to_power(distortion_db) * model.channel_power) / 2
    eves = model.noise_ratio * model.noise_power / 2
    eve_doubt, bob_doubt = (bobs + signal * noise / (signal + noise) for noise in (eves, bobs))
    return max(float(np.log2(eve_doubt / bob_doubt)) / 2, 0)


def report(study: Study) -> list[Claim]:
    study.page.heading("What is really secret")
    model, eigenvalues = RisModel(), _wave_eigenvalues(RisModel(), np.random.default_rng(study.seed))
    _plot_gaps(study, eigenvalues)
    _plot_map(study)
    ours = 2 * float(gap_bits(model.noise_ratio))
    found = f"{ours:.1f} bits; its own eq. 42 gives {paper_gap_bits(model, eigenvalues):.1f}"
    return [Claim("There is a mutual-information gap at 25 m (eq. 9)", "above 0", found, ours > 0)]


def _wave_eigenvalues(model: RisModel, rng: np.random.Generator) -> Floats:
    """The covariance of two elements depends only on how far apart they are."""
    down, across = (waves.reshape(-1, waves.shape[-1]) for waves in model.draw_waves(rng, _ANGLE_DRAWS))
    by_lag = (
        np.hstack([down, down[:, :0:-1].conj()]).T @ np.hstack([across, across[:, :0:-1].conj()]) / len(down)
    )
    rows, columns = np.indices(model.elements).reshape(2, -1)
    return np.asarray(linalg.eigvalsh(by_lag[rows[:, None] - rows, columns[:, None] - columns]).clip(min=0))


def _plot_gaps(study: Study, eigenvalues: Floats) -> None:
    distances_m = np.geomspace(2, 50, 60)
    models = [RisModel(distance_m=distance_m) for distance_m in distances_m]
    ratios, figure = np.array([model.noise_ratio for model in models]), new_figure()
    axes, paths, elements = figure.subplots(), models[0].paths, models[0].element_count
    axes.plot(distances_m, [paper_gap_bits(model, eigenvalues) for model in models], "k--", label="eq. 42")
    for label, share in {
        "algebraic Eve": elements / paths,
        "she knows the angles": 1,
        "she tracks the channels": 1 / (2 * paths),
    }.items():
        axes.plot(distances_m, 2 * gap_bits(share * ratios), label=label)
    axes.set(xscale="log", xlabel="Distance to the surface, m", ylabel="Bits a complex realisation")
    axes.set_xticks([2, 5, 10, 25, 50], ["2", "5", "10", "25", "50"])
    axes.minorticks_off()
    axes.legend(frameon=False)
    caption = (
        "The mutual-information gap, with the same noise in every receiver. The dashed line is the paper's "
        "formula as printed. The others are log2((1 + r) / 2), for an Eve with r times Alice's noise."
    )
    study.page.figure(figure, "gap", caption)


def _plot_map(study: Study) -> None:
    distances_m, noises_dbw = np.geomspace(2, 25, 48), np.linspace(-115, -20, 48)
    models = [[RisModel(distance_m=d, noise_dbw=noise) for d in distances_m] for noise in noises_dbw]
    label_places = [(_LABEL_M, RisModel(distance_m=_LABEL_M).at_snr(snr_db).noise_dbw) for snr_db in _SNRS_DB]
    figure = new_figure(9, 3.8)
    panels = figure.subplots(1, 2, sharey=True)
    radios = {"Ideal radios": -np.inf, f"Distortion of {_DISTORTION_DB:g} dB": _DISTORTION_DB}
    for axes, (title, distortion_db) in zip(panels, radios.items(), strict=True):
        bits = [[secret_bits(model, distortion_db) for model in row] for row in models]
        shades = axes.contourf(distances_m, noises_dbw, bits, [0.01, *np.arange(1, 8) / 2], cmap="viridis")
        snrs = [[model.snr_db for model in row] for row in models]
        lines = axes.contour(distances_m, noises_dbw, snrs, _SNRS_DB, colors="#d55e00", linewidths=0.8)
        axes.set(title=title, xscale="log", xlabel="Distance to the surface, m")
        axes.set_xticks([2, 5, 10, 25], ["2", "5", "10", "25"])
        axes.minorticks_off()
        axes.clabel(lines, fmt="%d dB", manual=label_places)
    panels[0].set(ylabel="Noise, dBW")
    figure.colorbar(shades, ax=panels, label="Secret bits a probe")
    caption = (
        "Secret bits in the amplitude of a fresh realisation, against an Eve who knows the angles, before "
        "any margin. White is none, and the lines are Alice's SNR. Distortion that Eve does not share "
        "swamps the gap at high SNR."
    )
    study.page.figure(figure, "map", caption)
