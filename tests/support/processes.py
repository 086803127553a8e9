import subprocess


def members(group):
    """The living processes of a process group, by name."""
    rows = subprocess.run(["ps", "-A", "-o", "pgid=,pid=,stat=,comm="], capture_output=True, text=True).stdout
    fields = (row.split(maxsplit=3) for row in rows.splitlines())
    return {name: int(pid) for pgid, pid, state, name in fields if int(pgid) == group and state[0] != "Z"}
