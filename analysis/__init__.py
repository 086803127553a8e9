"""Offline work on traces: min-entropy, assumption checks, randomness tests and the report.

`whole.analyze` does all of it, and `report.write_report` lays it out. `dbn`, `entropy` and `randomness` also
work alone. Nothing is imported here, so that testing a file of bits does not wait for the rest to load.
"""
