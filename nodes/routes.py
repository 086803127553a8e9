"""Which of a node's links cross to Alice's host, and what may be said on them."""

from typing import Any

import numpy as np

from ..radio import Exchange, air_link_name
from .guard import Verdicts
from .messages import Event, Finished, Frame, Guess, Measured, Overheard, Stop
from .settings import BOB


def remote_links(name: str, *, is_simulated: bool) -> dict[str, tuple[Any, Any]]:
    """The links that join another node to Alice's host, with what the node says and hears on each."""
    links: dict[str, tuple[Any, Any]] = {
        f"{name}.control": (Event, Frame | Stop),
        f"{name}.events": (Event, None),
    }
    if name == BOB:
        links |= {"discussion": (bytes, bytes), f"{BOB}.verdicts": (list[Verdicts], None)}
    elif name.startswith("eve"):
        links[f"{name}.tap"] = (dict[str, Guess], Overheard | Finished)
        links[f"{name}.feed"] = (dict[str, Measured], None)
    if is_simulated:
        links[air_link_name(name)] = (Exchange, np.ndarray)
    return links
