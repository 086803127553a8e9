"""The explicit generator: the sine of a polynomial in the four signals (RIS paper, eqs. 21-23)."""

import itertools

import numpy as np

from ...base import Flags, Floats

POWERS = np.array(list(itertools.product(range(3), repeat=4)))
"""(81, 4): each term's powers of Re x, Im x, Re y and Im y. Term `27m + 9n + 3p + q` has (m, n, p, q)."""

APPENDIX_D = np.array(
    [
        [0, 0.0330, -0.0104, 0, 0, 0, 0, -0.0207, -0.0531],
        [0, -13.0482, 0, -19.6748, 0, 0.0457, -0.0117, -0.0302, 0.0430],
        [-0.1009, -0.0136, 0.1295, 0, -0.3157, -0.0161, -0.3361, 0.0172, 0.0366],
        [0, -19.7018, 0, 13.1063, 0, -0.0264, -0.0119, 0.0605, 0],
        [0, 0, -0.3254, 0.0261, -0.9464, -0.0246, 0.3199, 0, 0],
        [0, 0.0301, 0, 0, 0, 0.0106, 0.0128, -0.0469, 0.0153],
        [-0.1054, -0.0153, -0.3372, 0, 0.3190, 0.0205, 0.1345, 0, 0.0309],
        [0, 0, 0, 0.0102, 0, -0.0250, 0, 0.0298, 0],
        [0, 0, 0, -0.0143, 0, 0.0167, 0, 0, -0.0250],
    ]
).ravel()
"""The coefficients that the paper publishes (eq. 46)."""

_NAMES = ("Re x", "Im x", "Re y", "Im y")
_MOST_SHOWN = 8
_CLOSE_ENOUGH = 0.99  # of the polynomial's variance


def monomials(signals: Floats) -> Floats:
    """(n, 4) to (n, 81)."""
    return np.asarray(np.prod(signals[:, None].astype(float) ** POWERS, axis=2))


def fit_polynomial(signals: Floats, phases: Floats) -> Floats:
    """Eq. 22. With |x| = 1 the terms are not independent, so it takes the smallest coefficients that fit."""
    rows = _is_in_range(signals)
    return np.asarray(np.linalg.lstsq(monomials(signals[rows]), phases[rows], rcond=1e-5)[0])


def spell_formula(coefficients: Floats, signals: Floats) -> str:
    """The formula in its few terms that matter on these signals, with the share of it that they explain."""
    signals = signals[_is_in_range(signals)]
    terms = monomials(signals)
    polynomial = terms @ coefficients
    sent, received = signals.view(np.complex64).T
    product = sent * received
    # Only functions of the product are common to both ends, so those are offered first.
    candidates = {
        "Re(xy)": product.real,
        "Im(xy)": product.imag,
        "|xy|^2": np.abs(product) ** 2,
        "|xy|^4": np.abs(product) ** 4,
        "Re((xy)^2)": (product**2).real,
        "Im((xy)^2)": (product**2).imag,
        **{_spell_term(powers): term for powers, term in zip(POWERS[1:], terms.T[1:], strict=True)},
    }

    def fit(names: list[str]) -> tuple[Floats, float]:
        columns = np.column_stack([*(candidates[name] for name in names), np.ones(len(signals))])
        weights = np.linalg.lstsq(columns, polynomial)[0]
        return weights, float(1 - np.var(polynomial - columns @ weights) / max(polynomial.var(), 1e-30))

    chosen: list[str] = []
    weights, share = fit(chosen)
    while len(chosen) < _MOST_SHOWN and share < _CLOSE_ENOUGH:
        chosen.append(max(candidates, key=lambda name: round(fit([*chosen, name])[1], 4)))
        weights, share = fit(chosen)
    shown = [
        (weight, name)
        for weight, name in zip(weights, [*chosen, ""], strict=True)
        if name or abs(weight) > 0.2
    ]
    text = " ".join(
        f"{'-' if weight < 0 else '+'} {abs(weight):.1f} {name}".strip() for weight, name in shown
    )
    text = "-" + text[2:] if text.startswith("-") else text[2:] or "0"
    return f"sin({text}), which holds {share:.1%} of the variance of all 81 terms"


def _is_in_range(signals: Floats) -> Flags:
    """The paper presumes |y| < 1, and a rare louder signal would bend the high terms."""
    return np.asarray(np.hypot(signals[:, 2], signals[:, 3]) < 1)


def _spell_term(powers: Floats) -> str:
    return "".join(
        f"({name})" + "^2" * int(power == 2) for name, power in zip(_NAMES, powers, strict=True) if power
    )
