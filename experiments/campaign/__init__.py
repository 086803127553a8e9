"""A campaign: a grid of runs that may be left alone overnight, and that resumes where it stopped.

`plan` turns the file into captures, `journal` remembers every attempt at one, `quality` judges them, and
`runner` works through those that are left.
"""
