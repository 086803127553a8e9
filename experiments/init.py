"""Writing a new experiment file, and the keys for a testbed that spans hosts."""

import json
import re
from pathlib import Path

from ..base import InputError
from ..links import Keyring
from .experiment import NetworkSettings, shipped_text
from .validation import validate

_NETWORK = """
[network]                   # start each node on its own host: plsbench node NAME THIS_FILE
address = {address:17} # Alice's host, which the others dial
keys = {keys:20} # a host needs its own NAME.key_secret, and the others' NAME.key
patience_s = 300            # how long a host waits for the others
"""


def init_experiment(path: Path, template: str, address: str | None = None) -> list[Path]:
    """Returns what it made. It never overwrites."""
    text, keys = shipped_text(template), path.with_suffix(".keys")
    made = [path, keys] if address else [path]
    if taken := [item for item in made if item.exists()]:
        raise InputError(f"{taken[0]} already exists, and is never overwritten; choose another name")
    if address:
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
        eves = max(
            len(re.findall(r"^\[\[eves\]\]", text, re.MULTILINE)), 4
        )  # spare ones, for Eves added later
        Keyring(keys).create(["alice", "bob", *(f"eve{number + 1}" for number in range(eves))])
    return made
