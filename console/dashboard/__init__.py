"""The dashboard: one page that shows a run as it happens, or a recorded one, and steers the attacker.

A process of its own serves it. A snapshot's `view` picks the module `static/VIEW.js` that draws it.
"""

from .feed import open_dashboard

__all__ = ["open_dashboard"]
