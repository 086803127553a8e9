"""A sweep: a grid of simulated runs, or of traces to distil or analyse, spread over a Dask cluster.

`file` reads what is asked for and `plan` turns that into points. `runner` sends those that the `journal`
lacks to the `cluster`, whose `worker`s each hand theirs to an `executor` process. Only `figures` come back,
for the `tables` and the `report`.
"""
