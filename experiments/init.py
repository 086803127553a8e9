"""Writing a new experiment file, and the keys for a testbed that spans hosts."""

import json
import tomllib
from pathlib import Path

from ..base import InputError
from ..links import Keyring
from .experiment import NetworkSettings
from .toml_files import ROADSIDE, shipped_text
from .validation import validate

_SPARE_NODES = 4  # for Eves and users that are added later
_NETWORK = """
[network]                   # start each node on its own host: plsbench node NAME THIS_FILE
address = {address:17} # Alice's host, which the others dial
keys = {keys:20} # docs/hosts.md says which host gets which
patience_s = 300            # how long a host waits for the others
"""


def is_roadside(template: str) -> bool:
    return ROADSIDE in tomllib.loads(shipped_text(template))


def init_experiment(path: Path, template: str, address: str | None = None) -> list[Path]:
    """Returns what it made. It never overwrites."""
    text, keys = shipped_text(template), path.with_suffix(".keys")
    made = [path, keys] if address else [path]
    if taken := [item for item in made if item.exists()]:
        raise InputError(f"{taken[0]} already exists, and is never overwritten; choose another name")
    if address:
        if is_roadside(template):
            raise InputError(f"{template} is one roadside unit on one host; leave out --network")
        validate(NetworkSettings, {"address": address, "keys": keys}, "--network")
        text += _NETWORK.format(
            address=json.dumps(address),
            keys=json.dumps(keys.name, ensure_ascii=False),
        )
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another place") from error
    if address:
        eves = [f"eve{number}" for number in range(1, _SPARE_NODES + text.count("[[eves]]") + 1)]
        users = ["bob", *(f"user{number}" for number in range(2, _SPARE_NODES + text.count("[[users]]") + 2))]
        Keyring(keys).create(["alice", *users, *eves])
        Keyring(keys).create_pilot_secrets(users)
    return made
