"""Typed messages between processes, over ZeroMQ."""

from .link import Link, Switchboard, ready

__all__ = ["Link", "Switchboard", "ready"]
