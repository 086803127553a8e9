"""Reconciliation beside the `ldpc` package, and hashing beside `randextract`, on the same inputs."""

import time

import numpy as np
from galois import GF2
from ldpc import BpDecoder
from randextract import ToeplitzHashing
from scipy import sparse

from plsbench.keys import Estimate, reconcile, toeplitz_hash
from plsbench.keys.reconciliation import Discloser
from plsbench.keys.reconciliation.beliefs import entropy_bits
from plsbench.keys.reconciliation.bob import decode_plane

from timing import best_seconds, row

LENGTH = 2**16
BLOCKS = 16
rng = np.random.default_rng(1)


def noisy_bits(spread):
    """Bits, and the log-likelihood ratios of a view of them through Gaussian noise."""
    bits = rng.integers(0, 2, (BLOCKS, LENGTH), np.uint8)
    return bits, (2 * (1 - 2.0 * bits + spread * rng.normal(size=bits.shape)) / spread**2).astype(np.float32)


def polar(bits, llrs):
    """Both ends of the real exchange: every retry, tag and request is timed and charged."""
    alice = Discloser(bits.reshape(-1, 1), np.ones((bits.size, 1), bool))
    for block, soft in zip(bits, llrs, strict=True):
        bob = decode_plane(soft, entropy_bits(soft), alice.layout)
        server = alice.serve_plane(block, next(bob).units)
        answer = next(server)
        try:
            while True:
                answer = server.send(bob.send(answer))
        except StopIteration as finished:
            decoded = finished.value
        assert np.array_equal(decoded, block)
    return alice.ledger.disclosed / bits.size


def parity_checks(checks):
    """A random irregular code. Its mix of degrees decodes at a shorter syndrome than a regular one does."""
    degrees = rng.choice(
        [2, 3, 8], LENGTH, p=np.array([0.8 * checks, 0.82 * LENGTH - 0.8 * checks, 0.18 * LENGTH]) / LENGTH
    )
    columns = np.repeat(np.arange(LENGTH), degrees)
    # The degree-2 columns form a chain, which has no cycle among them.
    rows = rng.permutation(len(columns)) % checks
    chain = np.flatnonzero(degrees[columns] == 2)
    rows[chain] = (np.arange(len(chain)) + 1) // 2 % checks
    matrix = sparse.csr_matrix((np.ones(len(rows), np.uint8), (rows, columns)), (checks, LENGTH))
    matrix.data[:] = 1
    return matrix


def belief_propagation(bits, llrs, entropy, method):
    """The shortest syndrome at which three blocks all decode, and the speed there. Only decoding is timed."""
    for share in np.arange(entropy + 0.02, 1, 0.01):
        matrix, seconds = parity_checks(int(share * LENGTH)), 0.0
        for block, soft in zip(bits[:3], llrs, strict=False):
            errors = block ^ (soft < 0)
            chances = 1 / (1 + np.exp(np.abs(soft, dtype=float)))
            decoder = BpDecoder(
                matrix, error_channel=list(chances), max_iter=60, bp_method=method, ms_scaling_factor=0.9
            )
            syndrome = (matrix @ errors % 2).astype(np.uint8)
            started = time.perf_counter()
            decoded = decoder.decode(syndrome)
            seconds += time.perf_counter() - started
            if not np.array_equal(decoded, errors):
                break
        else:
            return share, 3 * LENGTH / seconds
    raise RuntimeError("the LDPC code never decoded")


def reconciliation(spreads=(0.7, 1.0)):
    row("Entropy, bits a bit", "plsbench", "`ldpc`", "Ratio")
    for spread in spreads:
        bits, llrs = noisy_bits(spread)
        entropy = entropy_bits(llrs.ravel()) / bits.size
        disclosed, speed = polar(bits, llrs), bits.size / best_seconds(lambda: polar(bits, llrs), 3)  # noqa: B023
        share, theirs = max(
            (belief_propagation(bits, llrs, entropy, method) for method in ("product_sum", "minimum_sum")),
            key=lambda result: result[1],
        )
        row(
            f"{entropy:.3f}",
            f"{speed / 1e6:.1f} Mbit/s, disclosing {disclosed:.3f}",
            f"{theirs / 1e6:.2f} Mbit/s, disclosing {share:.3f}",
            f"{speed / theirs:.0f}",
        )
    channel = 18 * rng.normal(size=(2**18, 1))
    symbols = np.rint(channel + 1.8 * rng.normal(size=channel.shape)).astype(int)
    seconds = best_seconds(lambda: reconcile(symbols, Estimate(channel, np.array([1.8]))), 1)
    print(f"With Bob's model, `reconcile` takes {len(symbols) / seconds / 1e6:.2f} million symbols a second")


def hashing(counts=(10_000, 100_000, 1_000_000)):
    row("Bits", "plsbench", "`randextract`", "Ratio")
    for count in counts:
        length = count // 2
        bits, seed = rng.integers(0, 2, count, np.uint8), rng.integers(0, 2, count + length - 1, np.uint8)
        extractor, their_bits, their_seed = (
            ToeplitzHashing(count, length),
            GF2(bits),
            GF2(np.roll(seed, length)),
        )
        assert np.array_equal(extractor.extract(their_bits, their_seed), toeplitz_hash(bits, seed, length))
        ours = best_seconds(lambda: toeplitz_hash(bits, seed, length))  # noqa: B023
        theirs = best_seconds(lambda: extractor.extract(their_bits, their_seed), 3)  # noqa: B023
        row(f"{count:,}", f"{ours * 1e3:.3g} ms", f"{theirs * 1e3:.3g} ms", f"{theirs / ours:.1f}")


if __name__ == "__main__":
    hashing()
    reconciliation()
