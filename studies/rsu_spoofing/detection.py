"""The paper's detector and its benchmark beside the fused one (Figs. 11, 12 and Table I)."""

from collections.abc import Sequence

import numpy as np

from ...air.road import Pass, RoadScene, pass_alarms
from ...base import Floats
from ...models.roadside import FusedDetector, TrackLogic
from ...sensing import SIGNALS, signals
from ...sensing.stl import Monitor, parse
from ...traces.page import new_figure
from ..study import Claim, Section, Study

_PAPER_STL, _PAPER_BENCHMARK = 0.7417, 0.2083


def _tracks(passes: Sequence[Pass]) -> Floats:
    return np.array([signals(each.track) for each in passes])


def kinds_of_track(study: Study, logic: TrackLogic, honest: Sequence[Pass]) -> list[Claim]:
    tracks, names = _tracks(honest), np.array([each.name for each in honest])
    kinds, figure, rows, matched = logic.classify(tracks), new_figure(8, 3.4), [], {}
    axes = figure.subplots()
    for kind, monitor in enumerate(logic.monitors):
        theirs = names[kinds == kind].tolist()
        commonest = max(theirs, key=theirs.count, default="none")
        matched[commonest] = theirs.count(commonest)
        lines = axes.plot(*tracks[kinds == kind].T[:2], color=f"C{kind}", lw=0.5, alpha=0.7)
        for line in lines[:1]:
            line.set_label(f"{kind + 1}: {commonest}")
        rows.append((kind + 1, commonest, str(monitor.formula)))
    axes.set(xlabel="Along the road, m", ylabel="Across it, m")
    for line in figure.legend(loc="outside right center", frameon=False).get_lines():
        line.set(linewidth=2, alpha=1)
    study.page.heading("The paper's detector")
    study.page.figure(
        figure,
        "fig11-kinds",
        "Fig. 11. Fresh honest tracks as sensed, by the kind that the encoder gives them.",
    )
    study.page.paragraph(
        "Table I. The learned formulas: x and y are in metres, and v is the radial speed in m/s."
    )
    study.page.code(
        "\n\n".join(f"{kind}: {name}\n   " + text.replace(" and ", "\n   and ") for kind, name, text in rows)
    )
    purity = sum(matched.values()) / len(honest)
    return [
        Claim(
            "DTCR finds the six manoeuvres unaided",
            "six classes",
            f"{len(matched)}, with {purity:.0%} of tracks in their own",
            len(matched) == 6 and purity > 0.9,
        )
    ]


def confusion(
    study: Study, scene: RoadScene, detector: FusedDetector, honest: Sequence[Pass], spoofed: Sequence[Pass]
) -> Section:
    logic, passes = detector.logic, [*honest, *spoofed]
    assert logic
    tracks, is_spoofed = _tracks(passes), np.arange(len(passes)) >= len(honest)
    untightened = [Monitor(parse(text, SIGNALS), SIGNALS) for text in logic.about["untightened"]]
    alarms = {
        "benchmark": logic.strangeness(tracks) > 1,
        "untightened_stl": np.array(
            [
                untightened[kind].robustness(track) < 0
                for kind, track in zip(logic.classify(tracks), tracks, strict=True)
            ]
        ),
        "stl": logic.robustness(tracks) < 0,
        "fused": pass_alarms(passes, scene, detector).any(axis=1),
    }
    accuracy = {f"{name}_accuracy": float(np.mean(raised == is_spoofed)) for name, raised in alarms.items()}
    titles = "Deep clustering", "STL as learned", "STL, tightened", "STL and physics"
    figure = new_figure(8, 2.6)
    for axes, title, raised, share in zip(
        figure.subplots(1, 4, sharey=True), titles, alarms.values(), accuracy.values(), strict=True
    ):
        counts = np.bincount(2 * is_spoofed + raised, minlength=4).reshape(2, 2)
        axes.imshow(counts, "Blues", vmin=0, vmax=1.8 * len(honest))
        for (row, column), count in np.ndenumerate(counts):
            axes.text(column, row, count, ha="center", va="center")
        axes.set_xticks([0, 1], ["no alarm", "alarm"])
        axes.set_yticks([0, 1], ["honest", "spoofed"])
        axes.set_title(f"{title}\n{share:.1%}")
    study.page.figure(
        figure,
        "fig12-confusion",
        "Fig. 12. Against masked PPO. Tightening moves each clause up to its own kind's training tracks.",
    )
    benchmark, learned, stl, fused = accuracy.values()
    claims = [
        Claim(
            "STL detects the attack",
            f"{_PAPER_STL:.1%}",
            f"{stl:.1%}; {learned:.1%} before tightening",
            stl >= _PAPER_STL,
        ),
        Claim("Deep clustering misses it", f"{_PAPER_BENCHMARK:.1%}", f"{benchmark:.1%}", benchmark < 0.6),
        Claim(
            "STL is far ahead of deep clustering",
            "+53 points",
            f"{100 * (stl - benchmark):+.0f} points; fused with physics, {100 * (fused - benchmark):+.0f}",
            stl - benchmark > 0.25,
        ),
    ]
    return Section(claims, accuracy)
