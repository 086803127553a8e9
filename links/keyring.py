"""The CURVE keys of a testbed that spans hosts: a pair for each node, in ZeroMQ's certificate files."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from zmq import auth

from ..base import InputError


@dataclass(frozen=True)
class Keyring:
    """A host needs its own `NAME.key_secret`, and the `NAME.key` of each node that it may talk to."""

    folder: Path

    def create(self, names: Iterable[str]) -> None:
        self.folder.mkdir(mode=0o700)
        for name in names:
            _, secret = auth.create_certificates(self.folder, name)
            Path(secret).chmod(0o600)

    def public(self, name: str) -> bytes:
        return self._load(f"{name}.key")[0]

    def pair(self, name: str) -> tuple[bytes, bytes]:
        public, secret = self._load(f"{name}.key_secret")
        if secret is None or len(secret) != len(public):
            raise InputError(
                f"{self.folder / name}.key_secret holds no secret key; copy it again from where init ran"
            )
        return public, secret

    def _load(self, file: str) -> tuple[bytes, bytes | None]:
        try:
            public, secret = auth.load_certificate(self.folder / file)
            if len(public) != 40:
                raise ValueError(public)
        except (OSError, ValueError) as error:
            raise InputError(
                f"{self.folder / file} is missing or is not a key; plsbench init --network makes the keys, "
                "and each host needs its own secret one and the others' public ones"
            ) from error
        return public, secret
