import re
from pathlib import Path

import numpy as np
import pytest
import rtamt
from hypothesis import given, settings
from hypothesis import strategies as st

from plsbench.base import InputError
from plsbench.sensing import SIGNALS
from plsbench.sensing.stl import Always, And, Eventually, Monitor, Not, Or, Predicate, parse

TABLE_I = [
    "□[30,31]0.4111x-0.3976y+3.8745>0.00",
    "□[35,36](0.8856x-0.6263y+3.5292>0.00) ∧◇[0,1](-0.4278x+0.1899y-3.2133>0.00)",
    "□[3,29]0.2661x+0.2212y-6.1891>0.00",
    "□[2,29](0.8741x-0.4169y+5.7552>0.00) ∧□[32,55](0.4738x-0.1150y-1.3614>0.00)",
    "□[14,26]-0.0045x+0.3247y-7.9649>0.00",
    "□[1,15](0.2649x-0.3085y+5.9170>0.00) ∧□[5,53](-0.7463x+1.0237y-10.4846>0.00)",
]


def formulas(numbers):
    weights = st.dictionaries(st.sampled_from(SIGNALS), numbers, min_size=1).map(lambda d: tuple(d.items()))
    windows = st.tuples(st.integers(0, 25), st.integers(0, 25)).map(sorted)
    return st.recursive(
        st.builds(Predicate, weights, numbers),
        lambda inner: st.one_of(
            st.builds(Not, inner),
            *(st.builds(kind, st.lists(inner, min_size=2, max_size=3).map(tuple)) for kind in (And, Or)),
            *(
                st.builds(lambda ends, operand, kind=kind: kind(*ends, operand), windows, inner)
                for kind in (Always, Eventually)
            ),
        ),
        max_leaves=8,
    )


def for_rtamt(formula):
    """With every bracket, so that neither reader's precedence matters."""
    if isinstance(formula, Predicate):
        terms = (f"({weight:f} * {name})" for name, weight in formula.weights)
        return f"({' + '.join(terms)}) >= {-formula.offset:f}"
    if isinstance(formula, And | Or):
        return f" {formula.word} ".join(f"({for_rtamt(each)})" for each in formula.operands)
    operator = "not" if isinstance(formula, Not) else f"{formula.word}[{formula.first},{formula.last}]"
    return f"{operator}({for_rtamt(formula.operand)})"


@settings(max_examples=200)
@given(formulas(st.integers(-300, 300).map(lambda n: n / 100)), st.integers(2, 70))
def test_robustness_equals_rtamts(formula, slots):
    tracks = np.random.default_rng(slots).normal(size=(2, slots, 3))
    peer = rtamt.StlDiscreteTimeOfflineSpecification()
    for name in SIGNALS:
        peer.declare_var(name, "float")
    peer.spec = for_rtamt(formula)
    peer.parse()
    tables = (
        {"time": list(range(slots)), **dict(zip(SIGNALS, track.T.tolist(), strict=True))} for track in tracks
    )
    expected = np.array([peer.evaluate(table) for table in tables])[..., 1]
    monitor = Monitor(formula, SIGNALS)
    np.testing.assert_allclose(monitor.over_time(tracks), expected, atol=1e-12)
    np.testing.assert_allclose(monitor.robustness(tracks), expected[:, 0], atol=1e-12)
    np.testing.assert_allclose(monitor.robustness(tracks[1]), expected[1, 0], atol=1e-12)


@settings(max_examples=150)
@given(formulas(st.floats(allow_nan=False, allow_infinity=False)))
def test_a_formula_parses_back(formula):
    assert parse(str(formula), SIGNALS) == formula


def test_the_papers_table_is_read_as_printed():
    parsed = [parse(text, SIGNALS) for text in TABLE_I]
    assert parsed[4] == Always(14, 26, Predicate((("x", -0.0045), ("y", 0.3247)), -7.9649))
    assert str(parsed[1]) == (
        "always[35,36](0.8856*x - 0.6263*y >= -3.5292) and eventually[0,1](-0.4278*x + 0.1899*y >= 3.2133)"
    )


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("x > 1 or y > 2 and v > 3", "x > 1 or (y > 2 and v > 3)"),
        ("G[0:3] x>1 && !F[1,2] y<=2", "(always[0,3](x >= 1)) and not(eventually[1,2](-y >= -2))"),
        ("2x - 1 + y < x + 3", "-x - y >= -4"),
        ("ALWAYS[0,3](x > 1) AND\N{NO-BREAK SPACE}y ≥ \N{MINUS SIGN}2", "always[0,3](x > 1) and y > -2"),
        ("x + -2*y > - 1", "x - 2y > -1"),
    ],
)
def test_spellings(text, same):
    assert parse(text, SIGNALS) == parse(same, SIGNALS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1, column 1: expected a number or a signal, found the end"),
        ("always(x > 0)", r"column 7: expected a window"),
        ("always[5,2](x > 0)", r"column 7: the window \[5,2\] ends before"),
        ("always[0,1.5](x > 0)", "column 10: a window counts whole slots"),
        ("always[0,1e999](x > 0)", "column 10: a window counts whole slots"),
        ("x > 0 and\n  z > 1", "line 2, column 3: there is no signal 'z'"),
        ("(x > 0", r"column 7: expected '\)'"),
        ("x = 1", "column 3: expected a comparison"),
        ("x > 0,5", "column 6: expected 'and', 'or' or the end"),
        ("0 < x < 1", "column 7: expected 'and'"),
        ("x > 1e999", "column 1: a number in this comparison is too large"),
        ("1 > 0", "column 1: this comparison names no signal"),
        ("(" * 5000, "column 101: it nests more than 50"),
        ("x" * 200_000, "the limit is 100,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_located(text, message):
    with pytest.raises(InputError, match=message):
        parse(text, SIGNALS)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"()[],xy1-+*><! ²", "and", "always", "name", "1e9"]), max_size=12).map("".join)
)
def test_any_text_is_read_or_located(text):
    try:
        Monitor(parse(text, SIGNALS), SIGNALS).over_time(np.ones((4, 3)))
    except InputError as error:
        assert "column" in str(error)  # noqa: PT017


def test_the_manuals_example_prints_what_it_says(capsys):
    page = (Path(__file__).parents[2] / "docs" / "roadside.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print.*  # (.*)", example)


def test_a_violation_names_the_worst_clause_and_its_slot():
    monitor = Monitor(
        parse("always[0,9](x >= 0) and always[2,9](y <= 1) and eventually[0,9](v >= 0)", SIGNALS), SIGNALS
    )
    track = np.zeros((10, 3))
    assert monitor.violation(track) is None
    track[4, 0], track[7, 1], track[1, 1] = -1, 3.5, 9
    assert str(monitor.violation(track)) == "always[2,9](-y >= -1) fails by 2.5 at slot 7"


@pytest.mark.parametrize("track", [np.zeros((5, 2)), np.zeros((0, 3)), np.zeros(3), np.full((5, 3), np.nan)])
def test_a_bad_track_is_refused(track):
    with pytest.raises(InputError):
        Monitor(parse("always[0,3](x > 0)", SIGNALS), SIGNALS).robustness(track)
