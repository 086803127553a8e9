"""The recipe of the RIS paper's generators, their baselines and the Eves who test them."""

from typing import Annotated

from pydantic import Field

from ...air.ris import RisModel
from ...base import Settings

Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=8192)], ...], Field(min_length=1, max_length=8)]
_Steps = Annotated[int, Field(ge=1, le=10**8)]
_Rate = Annotated[float, Field(gt=0, le=0.1)]
_TradeOff = Annotated[float, Field(ge=0, le=10)]


class EveTraining(Settings):
    widths: Widths = (2048, 512, 128)
    steps: _Steps = 2000
    rate: _Rate = 5e-4


class RisTraining(Settings):
    surface: RisModel = RisModel(elements=(2, 2))
    """The one that Mallory and Eve own. Its noise gives way to `snr_db`."""
    snr_db: float = Field(30.0, ge=0, le=80)
    """At which every Eve is trained and every figure measured."""
    training_snr_db: float = Field(27.0, ge=0, le=80)
    """At which the generators are trained. A lower one holds their frequency down, and keeps Bob closer."""
    batch: int = Field(256, ge=16, le=65_536)
    steps: _Steps = 800
    """The sine's frequency creeps up for as long as Mallory plays, at a cost to Bob."""
    rate: _Rate = 2e-5
    frequency_rate: float = Field(3e-3, ge=0, le=0.1)
    """Of one gain on the input of both ends' sines."""
    start_steps: int = Field(600, ge=0, le=10**8)
    """Before Algorithm 1, the generators are fitted to the textbook product for this long."""
    trade_off: _TradeOff = 0.8
    """The paper's lambda."""
    ramp_share: float = Field(0.7, ge=0, le=1)
    """The trade-off rises from zero over this share of the steps. At once, it can tear the ends apart."""
    mallory_widths: Widths = (256, 128, 64)
    mallory_rate: _Rate = 1e-3
    mallory_steps: int = Field(2, ge=1, le=16)
    """For each step of the generators. They merely dodge a slow Mallory, and a fresh Eve reads the key."""
    baseline_steps: _Steps = 1000
    """Of the non-adversarial generators, DAAE and the MSE loss."""
    other_trade_offs: tuple[_TradeOff, ...] = Field((0.2, 0.4, 0.6, 1.0), max_length=16)
    eve: EveTraining = EveTraining()
    full_size_eve: EveTraining | None = EveTraining(widths=(32, 128, 32), steps=1000)
    """She attacks Appendix D's formula through the paper's own surface, 40 x 40 at 25 m and -100 dBW."""
    metamodel_steps: _Steps = 300


PRESETS = {
    "quick": RisTraining(),
    "paper": RisTraining(
        surface=RisModel(),
        training_snr_db=30,
        batch=64,
        steps=200_000,
        rate=1e-5,
        frequency_rate=0,
        start_steps=0,
        ramp_share=0,
        mallory_widths=(1024, 512, 128),
        mallory_rate=1e-5,
        mallory_steps=1,
        baseline_steps=200_000,
        eve=EveTraining(steps=1_500_000, rate=1e-5),
        full_size_eve=EveTraining(steps=1_500_000, rate=1e-5),
        metamodel_steps=3000,
    ),
}
