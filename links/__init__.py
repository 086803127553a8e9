"""Typed messages between processes over ZeroMQ: private sockets within a host, and CURVE between hosts."""

from .bridge import Bridge
from .keyring import Keyring
from .link import Link, Switchboard, ready
from .tunnel import Tunnel

__all__ = ["Bridge", "Keyring", "Link", "Switchboard", "Tunnel", "ready"]
