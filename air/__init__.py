"""The simulated world and its process: fading, geometry and the radios' flaws. It holds the ground truth."""

from .capacity import secret_key_capacity
from .channel import Channel
from .server import MOVES, Move, serve_air
from .settings import AirSettings, FrontEndSettings, Placement, Position
from .world import Scene, World

__all__ = [
    "MOVES",
    "AirSettings",
    "Channel",
    "FrontEndSettings",
    "Move",
    "Placement",
    "Position",
    "Scene",
    "World",
    "secret_key_capacity",
    "serve_air",
]
