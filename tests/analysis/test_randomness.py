import csv
import json

import numpy as np
import pytest
import sp80022suite
from hypothesis import given
from hypothesis import strategies as st

from plsbench.analysis.randomness import read_bits, run_tests
from plsbench.base import InputError
from plsbench.console import main


@pytest.mark.measured
@pytest.mark.parametrize("sample", ["e", "sha1"])
def test_nists_samples(measured, capsys, sample):
    folder = measured / "nist-sp800-22"
    assert main(["randomness", str(folder / f"data.{sample}"), "--bits", "1000000", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    rows = csv.DictReader((folder / "expected.tsv").read_text().splitlines(), delimiter="\t")
    expected = {row["test"]: float(row[sample]) or None for row in rows}
    assert summary["p_values"] == pytest.approx(expected, abs=1e-6)
    assert summary["not_run"].keys() == {name for name, p_value in expected.items() if p_value is None}
    assert summary["failed"] == []


@pytest.mark.parametrize("count", [200, 7001, 400_003, 1_100_000])
def test_agreement_with_nists_own_code(count):
    bits = np.random.default_rng(5).integers(0, 2, count, np.uint8)
    found, digits = run_tests(bits), bits.tobytes()
    peers = {  # it gives the lowest of a test's p-values, and cannot find its own templates
        "frequency": ("frequency",),
        "block_frequency": ("block_frequency", 128),
        "runs": ("runs",),
        "longest_run": ("longest_run_of_ones",),
        "rank": ("rank",),
        "dft": ("discrete_fourier_transform",),
        "overlapping_template": ("overlapping_template_matchings", 9),
        "universal": ("universal",),
        "approximate_entropy": ("approximate_entropy", min(10, int(np.log2(count)) - 6)),
        "random_excursions": ("random_excursions",),
        "random_excursions_variant": ("random_excursions_variant",),
        "linear_complexity": ("linear_complexity", 500),
        "serial": ("serial", min(16, int(np.log2(count)) - 3)),
    }
    ran = [name for name in peers if not found[name].lacks]
    assert len(ran) == {200: 5, 7001: 7, 400_003: 9, 1_100_000: 13}[count]
    for name in ran:
        function, *parameters = peers[name]
        assert min(found[name].p_values) == pytest.approx(
            getattr(sp80022suite, function)(*parameters, digits), abs=1e-6
        ), name
    lower = min(found["cusum_forward"].p_value, found["cusum_reverse"].p_value)
    assert lower == pytest.approx(sp80022suite.cumulative_sums(digits), abs=1e-6)


def test_good_bits_rarely_fail_and_a_shift_register_does(rng):
    outcomes = [o for _ in range(100) for o in run_tests(rng.integers(0, 2, 40_000)).values() if not o.lacks]
    assert np.mean([not outcome.passes for outcome in outcomes]) < 0.025
    bits = rng.integers(0, 2, 1_000_000, np.uint8)
    for first in range(127, len(bits), 64):
        bits[first : first + 64] = (bits[first - 127 : first - 63] ^ bits[first - 64 : first])[
            : len(bits) - first
        ]
    assert run_tests(bits)["linear_complexity"].p_value < 1e-10


@pytest.mark.parametrize("count", [0, 1, 99, 100, 1000, 1_000_000])
@pytest.mark.parametrize("pattern", [[0], [1], [0, 1]], ids=str)
def test_degenerate_bits_fail_or_lack_the_data(count, pattern):
    outcomes = run_tests(np.resize(pattern, count)).values()
    assert all(0 <= p_value <= 1 for outcome in outcomes for p_value in outcome.p_values)
    assert all(bool(outcome.lacks) == (outcome.p_value is None) for outcome in outcomes)
    assert any(outcome.passes is False for outcome in outcomes) == (count >= 100)


@given(
    st.integers(0, 2**32),
    st.sampled_from(["", " ", "\n", "\r\n", ",", ";"]),
    st.sampled_from(["utf-8", "utf-8-sig"]),
)
def test_every_spelling_gives_the_same_bits(tmp_path_factory, seed, separator, encoding):
    bits, path = (
        np.random.default_rng(seed).integers(0, 2, 256, np.uint8),
        tmp_path_factory.mktemp("bits") / "b",
    )
    for content in (
        separator.join(map(str, bits)).encode(encoding),
        np.packbits(bits).tobytes(),
        bits.tobytes(),
    ):
        path.write_bytes(content)
        assert read_bits(path).tolist() == bits.tolist()
        assert read_bits(path, 101).tolist() == bits[:101].tolist()


@pytest.mark.parametrize("form", ["%.18e", "%.1f", "%.2E"])
@pytest.mark.parametrize("piece_bytes", [41, 2**22])
def test_bits_that_were_saved_as_floats(form, piece_bytes, tmp_path, rng, monkeypatch):
    monkeypatch.setattr("plsbench.analysis.randomness.bits._PIECE_BYTES", piece_bytes)
    bits = rng.integers(0, 2, (50, 4))
    np.savetxt(tmp_path / "bits", bits, form, ",")
    assert read_bits(tmp_path / "bits").tolist() == bits.ravel().tolist()


@pytest.mark.parametrize(
    ("content", "count", "message"),
    [
        (b"", None, "holds no bits"),
        (b"0101\n01x1\n", None, "line 2 holds 'x'"),
        (b"1.0\n0.0\n10.0\n", None, "line 3 holds '.'"),
        (b"1.0\n0.01\n", None, "line 2 holds '.'"),
        (b"9f01c3d2" * 20, None, "line 1 holds '9'"),
        (b"q7XwZpLk+Tu9fRs2Hh8mVcYe4NbGaJd6KiEo3WxUyPQ=\n", None, "line 1 holds 'q'"),
        (("01" * 50).encode("utf-16"), None, "UTF-16"),
        (b"0101", 5, "fewer than the 5"),
        (b"0101", 0, "--bits must be"),
        (b"\xaa" * 6_300_000, None, "first ones with --bits"),
    ],
    ids=range(10),
)
def test_what_is_not_bits_is_refused(tmp_path, content, count, message):
    (tmp_path / "bits").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_bits(tmp_path / "bits", count)
