"""Training the generators: against Mallory (RIS paper, Algorithm 1), without her, and as DAAE."""

import copy

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import mse_loss

from ...models.ris import RECEIVED_RMS
from .data import Draw
from .networks import GeneratorNetwork, correlation, on_device, perceptron
from .settings import RisTraining
from .stages import Curves, Stage, adam, descend

Pair = tuple[GeneratorNetwork, GeneratorNetwork]

_START_RATE = 2e-3
_DECODER_WIDTHS = (128, 128)
_SETTLING_SHARE = 1 / 3  # of the steps, over which the generators' rate falls to nothing


def start_from_product(stage: Stage, draw: Draw, settings: RisTraining) -> GeneratorNetwork:
    """A generator whose sine takes the textbook two-way product (eq. 7), well within one period."""
    network = GeneratorNetwork()
    optimizer = adam(_START_RATE, network.layers)

    def step(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        optimizer.param_groups[0]["lr"] = _START_RATE * (1 - done)
        signals = on_device(draw(settings.batch, rng).signals).flatten(0, 1)
        product = signals[:, :1] * signals[:, 2:3] - signals[:, 1:2] * signals[:, 3:]
        descend(loss := mse_loss(network.phase(signals), product / RECEIVED_RMS), optimizer)
        return {"loss": loss}

    stage.run(step, settings.start_steps, [optimizer])
    return network


def train_generators(
    stage: Stage, draw: Draw, settings: RisTraining, start: GeneratorNetwork, *, uses_mse: bool = False
) -> tuple[Pair, Curves]:
    """The loss is eq. 14, or Appendix C's eq. 45. A trade-off of zero is the non-adversarial baseline."""
    alice, bob = copy.deepcopy(start), copy.deepcopy(start)
    bob.log_frequency = alice.log_frequency
    mallory = perceptron(draw(2, np.random.default_rng(0)).view.shape[1], settings.mallory_widths)
    ends, adversary = adam(settings.rate, alice.layers, bob.layers), adam(settings.mallory_rate, mallory)
    frequency = torch.optim.Adam([alice.log_frequency], settings.frequency_rate, fused=True)

    def likeness(first: Tensor, second: Tensor) -> Tensor:
        return -mse_loss(first, second) if uses_mse else correlation(first, second).abs()

    def step(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        for optimizer in (ends, frequency):
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * min((1 - done) / _SETTLING_SHARE, 1)
        for turn in range(settings.mallory_steps, 0, -1):
            batch = draw(settings.batch, rng)
            signals = on_device(batch.signals)
            with torch.set_grad_enabled(turn == 1):
                own, bobs = alice(signals[0]), bob(signals[1])
            guess = mallory(on_device(batch.view)).sin()
            mallory_loss = -likeness(own.detach(), guess) - likeness(bobs.detach(), guess)
            descend(mallory_loss, adversary)
        guess, ramp = guess.detach(), min(done / settings.ramp_share, 1) if settings.ramp_share else 1
        exposure = likeness(own, guess) + likeness(bobs, guess)
        ends_loss = ramp * settings.trade_off * exposure - likeness(own, bobs)
        descend(ends_loss, ends, frequency)
        return {
            "generator_loss": ends_loss,
            "mallory_loss": mallory_loss,
            "log_frequency": alice.log_frequency[0].clone(),
            "bob_correlation": correlation(own, bobs).abs(),
            "mallory_correlation": correlation(own, guess).abs(),
        }

    curves = stage.run(step, settings.steps, [ends, frequency, adversary])
    _agree_in_sign(alice, bob, draw)
    return (alice, bob), curves


def train_daae(stage: Stage, draw: Draw, settings: RisTraining) -> tuple[GeneratorNetwork, Curves]:
    """The domain-adversarial autoencoder (eq. 27) on two-way signals. Both ends use its one encoder."""
    encoder = GeneratorNetwork()
    to_bob, to_eve = perceptron(1, _DECODER_WIDTHS, 4), perceptron(1, _DECODER_WIDTHS, 2)
    ends, adversary = adam(settings.mallory_rate, encoder.layers, to_bob), adam(settings.mallory_rate, to_eve)

    def step(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        batch = draw(settings.batch, rng)
        signals, product = on_device(batch.signals), on_device(batch.product)
        feature = encoder(signals[0])
        descend(mse_loss(to_eve(feature.detach()), product), adversary)
        loss = mse_loss(to_bob(feature), signals[1]) - mse_loss(to_eve(feature), product)
        descend(loss, ends)
        return {"loss": loss}

    return encoder, stage.run(step, settings.baseline_steps, [ends, adversary])


@torch.no_grad()
def _agree_in_sign(alice: GeneratorNetwork, bob: GeneratorNetwork, draw: Draw) -> None:
    """The loss is as content with features of opposite sign, and a quantizer is not."""
    signals = on_device(draw(4096, np.random.default_rng(0)).signals)
    if correlation(alice(signals[0]), bob(signals[1])) < 0:
        for parameter in bob.layers[-1].parameters():
            parameter.neg_()
