import pytest

from plsbench.base import InputError
from plsbench.traces import RunFolder


def test_a_folder_is_private_and_never_used_twice(tmp_path):
    folder = RunFolder.create(tmp_path / "a" / "run", "label")
    folder.append_key("alice", b"secret")
    assert folder.path.stat().st_mode & 0o777 == 0o700
    assert folder.key_path("alice").stat().st_mode & 0o777 == 0o600
    for taken in (folder.path, folder.key_path("alice")):
        with pytest.raises(InputError, match="already in use"):
            RunFolder.create(taken, "label")
    assert folder.key_path("alice").read_bytes() == b"secret"


def test_default_folders_do_not_collide(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len({RunFolder.create(None, "label").path for _ in range(3)}) == 3


def test_a_block_that_only_one_end_stored_is_cut_off(tmp_path):
    folder = RunFolder.create(tmp_path, "label")
    folder.append_key("alice", b"both")
    folder.append_key("bob", b"both, then only Bob")
    assert folder.trim_keys(32)
    assert folder.key_path("bob").read_bytes() == b"both"
