from plsbench.traces.run import merge_runs, read_run

from soak import soak


def test_through_kills_stalls_and_bad_messages_the_keys_match_and_the_logs_merge(tmp_path):
    summary, dealt, _ = soak(tmp_path, probes=32_000, fault_every_s=0.3, seed=0)
    alice, bob = ((tmp_path / name / f"{name}.key").read_bytes() for name in ("alice", "bob"))
    assert alice == bob
    assert 8 * len(alice) == summary["secret_bits"] > 10_000
    assert len(dealt) == 4
    assert summary["restarts"] >= 2
    assert summary["dropped_messages"]["replayed"] > 0
    assert merge_runs(*(tmp_path / name for name in ("alice", "bob", "eve1"))) == ["bob", "eve1"]
    probes = read_run(tmp_path / "alice").probes("bob")["probe"].to_pylist()
    assert probes == sorted(set(probes))
    assert len(probes) > 15_000
