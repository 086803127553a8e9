import re
from pathlib import Path

import numpy as np
import pytest

from plsbench.air.ris import RisModel
from plsbench.base import InputError
from plsbench.models.ris import RECEIVED_RMS, Generators, score_features, to_signals
from plsbench.models.ris.formula import APPENDIX_D, fit_polynomial, monomials, spell_formula
from plsbench.models.ris.generators import shipped_generators

from own_generators import write_generator


@pytest.fixture
def signals(rng):
    model = RisModel(elements=(12, 12)).at_snr(30)
    drawn = model.draw(10_000, rng)
    return to_signals(drawn.sent, drawn.received * RECEIVED_RMS / model.channel_power**0.5)


def test_appendix_d_is_the_product_under_a_sine(signals):
    product = signals[0].view(np.complex64).prod(axis=1)
    feature = Generators("ris-appendix-d").alice(signals[0])
    assert feature == pytest.approx(np.sin(monomials(signals[0]) @ APPENDIX_D), abs=1e-4)
    assert np.corrcoef(feature, np.sin(13.1 * product.real - 19.7 * product.imag))[0, 1] > 0.99
    assert spell_formula(APPENDIX_D, signals[0]).startswith("sin(-19.7 Im(xy) + 13.1 Re(xy)),")


def test_a_polynomial_is_recovered_and_spelt(signals):
    own = signals[0, :2000]
    phases = 7 * (own[:, 2] ** 2 + own[:, 3] ** 2) - 2 * own[:, 0] * own[:, 1] + 1
    coefficients = fit_polynomial(own, phases)
    assert monomials(own) @ coefficients == pytest.approx(phases, abs=1e-4)
    assert spell_formula(coefficients, own).startswith("sin(7.0 |xy|^2 - 2.0 (Re x)(Im x) + 1.0),")


@pytest.mark.parametrize("name", ["ris-adversarial", "ris-formula", "ris-appendix-d"])
def test_the_shipped_generators_agree_at_30_db_and_resisted_their_eve(name, signals):
    generators = Generators(name)
    assert np.corrcoef(generators(signals))[0, 1] >= 0.95
    assert generators.bob.about["figures"]["eve_correlation"] <= 0.1


def test_every_shipped_generator_carries_its_recipe_and_figures():
    abouts = {name: Generators(name).alice.about for name in shipped_generators()}
    assert len(abouts) == 5
    assert all(about["recipe"]["eve"]["widths"] == [2048, 512, 128] for about in abouts.values())
    assert abouts["ris-non-adversarial"]["figures"]["eve_correlation"] > 0.85


def test_a_model_that_breaks_the_contract_is_refused(tmp_path):
    with pytest.raises(InputError, match=re.escape("should give feature as float32 (batch, 1)")):
        Generators(str(write_generator(tmp_path, "two outputs")))
    with pytest.raises(InputError, match="should take signals"):
        Generators(("ris-formula", "ris-eve"))
    with pytest.raises(InputError, match="no generator ris-advresarial; give an ONNX file, or one of ris-"):
        Generators("ris-advresarial")


def test_scores_meet_the_closed_form_for_gaussians(rng):
    alice, noise = rng.standard_normal((2, 100_000))
    scores = score_features(alice, alice, 0.6 * alice + 0.8 * noise)
    assert scores["eve_correlation"] == pytest.approx(0.6, abs=0.01)
    # Sheppard's formula, less the dropped 8% on which she would have tossed a coin.
    assert scores["eve_agreement"] == pytest.approx((1 - np.arccos(0.6) / np.pi - 0.041) / 0.92, abs=0.01)
    assert scores["available_key_rate"] == pytest.approx(1 - scores["eve_agreement"])


def test_the_example_in_the_docs_runs():
    names = {}
    page = (Path(__file__).parents[3] / "docs/ris.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert np.corrcoef(names["alice"], names["bob"])[0, 1] > 0.98
