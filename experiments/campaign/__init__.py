"""A campaign: a grid of runs that may be left alone overnight, and that resumes where it stopped.

`plan` turns the file into captures, `journal` remembers every attempt at one, `status` says which are
left, `runner` works through those while the `disk` has room, and `quality` judges each.
"""
