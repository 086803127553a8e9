"""The keys behind the secret pilots. Each user shares one with Alice, and Bob's is renewed from their key."""

import hmac
from collections.abc import Mapping

RENEWAL_BYTES = 16


class PilotKeys:
    """A node's own. `session` must never repeat with the same secrets, or the pilots would too."""

    def __init__(self, secrets: Mapping[str, bytes], session: str) -> None:
        self._epochs = {
            user: [hmac.digest(secret, f"plsbench pilots {user} {session}".encode(), "sha256")]
            for user, secret in secrets.items()
        }

    def at(self, epoch: int) -> dict[str, bytes]:
        """By user, after this many renewals."""
        return {user: keys[min(epoch, len(keys) - 1)] for user, keys in self._epochs.items()}

    def renew(self, user: str, key: bytes) -> bytes:
        """Spend the start of a confirmed key, if that leaves any, and return the rest."""
        if len(key) <= RENEWAL_BYTES:
            return key
        keys = self._epochs[user]
        keys.append(hmac.digest(keys[-1], key[:RENEWAL_BYTES], "sha256"))
        return key[RENEWAL_BYTES:]
