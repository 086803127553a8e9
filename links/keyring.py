"""The keys of a testbed that spans hosts: a CURVE pair for each node, and the secrets behind the pilots."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from zmq import auth

from ..base import InputError

_PILOT_SECRET_BYTES = 32


@dataclass(frozen=True)
class Keyring:
    """A host needs its own `NAME.key_secret`, and the `NAME.key` of each node that it may talk to."""

    folder: Path

    def create(self, names: Iterable[str]) -> None:
        self.folder.mkdir(mode=0o700)
        for name in names:
            _, secret = auth.create_certificates(self.folder, name)
            Path(secret).chmod(0o600)

    def create_pilot_secrets(self, users: Iterable[str]) -> None:
        for user in users:
            path = self.folder / f"{user}.pilot_secret"
            path.touch(0o600)
            path.write_text(secrets.token_hex(_PILOT_SECRET_BYTES) + "\n")

    def pilot_secret(self, user: str) -> bytes:
        """It belongs on that user's host and on Alice's, and on no other."""
        path = self.folder / f"{user}.pilot_secret"
        try:
            secret = bytes.fromhex(path.read_text("utf-8-sig"))
            if len(secret) != _PILOT_SECRET_BYTES:
                raise ValueError(len(secret))
        except (OSError, ValueError) as error:
            raise InputError(
                f"{path} is missing or is not a secret; copy it from where plsbench init --network ran"
            ) from error
        return secret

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
