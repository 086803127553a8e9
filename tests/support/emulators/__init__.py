"""Emulated radios, driven through the vendors' real libraries and joined by the simulated air."""
