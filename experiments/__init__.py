"""The experiment file, and launching it: a run, a node, a distillation, a calibration or a health check.

Each launcher is imported from its own module, since each loads libraries that the others do not need.
"""
