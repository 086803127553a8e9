"""The experiment file, and launching it: a live run, or the distillation of a recorded trace.

The two launchers are imported from their own modules, `run` and `distill`, since each loads libraries
that the other does not need.
"""
