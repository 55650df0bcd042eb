import hashlib

import pytest

from spikescape.sessions import inputs


@pytest.mark.parametrize(("settled", "readings"), [(-1, 1), (3600, 2)])
def test_a_large_file_is_read_once_unless_it_is_fresh(tmp_path, monkeypatch, settled, readings):
    def hash_in_a_new_process():
        inputs._hash_as_of.cache_clear()
        return inputs.content_hash(str(file))

    read, read_hash = [], inputs._read_hash
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(inputs, "WORTH_KEEPING", 3)
    monkeypatch.setattr(inputs, "SETTLED", settled)
    monkeypatch.setattr(inputs, "_read_hash", lambda file: read.append(file) or read_hash(file))
    (file := tmp_path / "data").write_bytes(b"first")
    assert hash_in_a_new_process() == hash_in_a_new_process()
    assert len(read) == readings
    file.write_bytes(b"second")
    assert hash_in_a_new_process() == hashlib.sha256(b"second").hexdigest()
