"""The sweep file, and the command line's shorter way to say the same."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...base import InputError, Settings
from ..grid import MOST_POINTS, flatten_sections, override_plan, read_plan, shipped_plans
from ..toml_files import shipped_experiments
from ..validation import parse_value, validate
from .job import Command

_OWN_KEYS = {"command", "experiment", "traces", "seeds", "settings", "grid"}

Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
Files = Annotated[tuple[str, ...], Field(min_length=1)]


class SweepFile(Settings):
    format: Literal[1] = 1
    command: Command = "run"
    experiment: tuple[str, ...] = ()
    traces: tuple[Files, ...] = ()
    """Each is a pattern, or the files of one trace: Alice's, Bob's, then each Eve's."""
    seeds: tuple[Seed, ...] = Field((1, 2, 3, 4, 5), min_length=1)
    duration_s: float | None = None
    timeout_s: float | None = Field(None, gt=0, le=1e6)
    plot: tuple[str, ...] = Field((), max_length=20)
    settings: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Any] = Field(default_factory=dict)

    @field_validator("experiment", "plot", "traces", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: object) -> object:
        return _listed(value)

    @field_validator("traces", mode="before")
    @classmethod
    def _one_file_is_a_trace(cls, value: object) -> object:
        return list(map(_listed, value)) if isinstance(value, list) else [[value]]

    @field_validator("seeds", mode="before")
    @classmethod
    def _a_count_is_from_one(cls, value: object) -> object:
        if type(value) is int and not 0 < value <= MOST_POINTS:
            raise ValueError(f"should be a count from 1 to {MOST_POINTS:,}, or a list of seeds")
        return range(1, value + 1) if type(value) is int else value

    @model_validator(mode="after")
    def _must_suit_the_command(self) -> Self:
        if self.command == "run" and self.traces:
            raise ValueError('traces need command = "distill" or "analyze"; add one')
        if self.command == "run" and not self.experiment:
            raise ValueError('experiment is missing; add, say, experiment = "sim-office"')
        if self.grid.keys() & {"seed", "seeds"}:
            raise ValueError("seeds are not an axis; give --seeds N, or a list as in --set seeds=[4,5]")
        if self.command != "run":
            if unused := self.model_fields_set & {"experiment", "seeds", "duration_s"}:
                raise ValueError(
                    f"{self.command} works on traces, so it has no {min(unused)}; leave that out"
                )
            if not self.traces:
                raise ValueError(f"{self.command} needs traces; name the files")
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("a seed that stands twice would make the intervals too narrow; remove one")
        return self


def read_sweep(
    sources: Sequence[str], overrides: Sequence[str], grid: Sequence[str]
) -> tuple[SweepFile, Path]:
    """The sweep, and the folder from which its experiments and traces are named."""
    first, *others = sources
    table: dict[str, Any] = {"experiment": list(sources)}
    folder = Path()
    if first in ("distill", "analyze"):
        table = {"command": first, "traces": others}
    elif Path(first).suffix.lower() not in ("", ".toml") and Path(first).exists():
        raise InputError(f"{first} is not a TOML file; if it is a trace, write distill or analyze before it")
    elif Path(first).is_file() or first.removesuffix(".toml") in shipped_plans("sweep"):
        if _OWN_KEYS & (content := read_plan(Path(first), "sweep")).keys():
            if others:
                raise InputError(f"{first} is a whole sweep, so {others[0]} has no place after it")
            table, folder = content, Path(first).parent
    elif first.removesuffix(".toml") not in shipped_experiments():
        raise InputError(
            f"there is no sweep or experiment {first}; give a TOML file, a shipped one such as sim-snr or "
            "sim-office, or distill or analyze followed by traces"
        )
    flatten_sections(table, first)
    table["grid"] |= _typed_axes(grid)
    override_plan(table, SweepFile, overrides, first)
    return validate(SweepFile, table, first), folder


def _typed_axes(options: Sequence[str]) -> dict[str, list[Any]]:
    """An axis that is given twice gets the values of both."""
    axes: dict[str, list[Any]] = {}
    for option in options:
        key, equals, values = (part.strip() for part in option.partition("="))
        if not (key and equals and values):
            raise InputError(f"--grid {option!r} should be KEY=VALUES, such as air.snr_db=10,20,30")
        axes.setdefault(key, []).extend(_values(values))
    return axes


def find_traces(entries: Sequence[Sequence[str]], folder: Path) -> dict[str, list[Path]]:
    """The files of each trace, by its first one's name. A file that two patterns match counts once."""
    found: dict[tuple[Path, ...], str] = {}
    for entry in entries:
        paths = [folder / Path(name).expanduser() for name in entry]
        if len(paths) == 1 and not paths[0].exists():
            matches = sorted(glob.glob(os.path.expanduser(entry[0]), root_dir=folder))  # noqa: PTH111, PTH207
            if not matches:
                raise InputError(f"no trace is found at {paths[0]}")
            found |= {((folder / name).resolve(),): name for name in matches}
        elif absent := [path for path in paths if not path.exists()]:
            raise InputError(f"no trace is found at {absent[0]}")
        else:
            found[tuple(path.resolve() for path in paths)] = " + ".join(entry)
    return {name: list(files) for files, name in found.items()}


def _values(text: str) -> list[Any]:
    """Between commas. Each is TOML, or else a plain word."""
    values = parse_value(f"[{text}]")
    return values if isinstance(values, list) else [parse_value(word.strip()) for word in text.split(",")]


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value
