"""The experiment files that ship with plsbench."""
