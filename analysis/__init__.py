"""Offline work on traces: min-entropy, assumption checks, randomness tests and the report."""
