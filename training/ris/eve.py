"""Training the paper's neural Eve (section V), who knows the generators and learns their features."""

import numpy as np
import torch
from torch import Tensor, nn

from ...models.ris import Generators, Scores, score_features
from .data import Draw
from .networks import correlation, on_device, perceptron
from .settings import EveTraining
from .stages import Curves, Stage, adam, descend

_TEST_BATCHES, _TEST_BATCH = 16, 512
_TEST_STREAM = 2**40  # beyond those of the stages


def train_eve(
    stage: Stage, draw: Draw, generators: Generators, settings: EveTraining, batch_size: int
) -> tuple[nn.Module, Curves]:
    """Eq. 25 without its absolute values, which near zero correlation would only cancel her gradient."""
    eve = perceptron(draw(2, np.random.default_rng(0)).view.shape[1], settings.widths)
    optimizer = adam(settings.rate, eve)

    def step(rng: np.random.Generator, done: float) -> dict[str, Tensor]:
        batch = draw(batch_size, rng)
        guess = eve(on_device(batch.view))[:, 0]
        with_alice, with_bob = (correlation(own, guess) for own in on_device(generators(batch.signals)))
        descend(loss := -with_alice - with_bob, optimizer)
        return {"loss": loss, "correlation": with_alice}

    return eve, stage.run(step, settings.steps, [optimizer])


@torch.no_grad()
def score_eve(eve: nn.Module, draw: Draw, generators: Generators) -> Scores:
    """On exchanges that no network was trained on."""
    rng, features = np.random.default_rng(_TEST_STREAM), []
    for _ in range(_TEST_BATCHES):
        batch = draw(_TEST_BATCH, rng)
        features.append(
            np.vstack([generators(batch.signals), eve(on_device(batch.view)).numpy(force=True).T])
        )
    return score_features(*np.hstack(features))
