import os
import shutil
import subprocess
import sys

import pytest

KERNEL = """
from spikescape.solvers.jit import kernel
from callee import factor

@kernel()
def scaled(x):
    return factor() * x[0]
"""
CALLEE = "from spikescape.solvers.jit import kernel\n@kernel()\ndef factor():\n    return {}\n"
CALL = """
import sys, numpy
from caller import scaled
print(scaled(numpy.full(1, 7, sys.argv[1])), bool(scaled.stats.cache_hits))
"""


@pytest.fixture
def call(tmp_path):
    """Call a kernel in a new process. Give its value, and whether it came from the cache."""
    (tmp_path / "caller.py").write_text(KERNEL)
    (tmp_path / "callee.py").write_text(CALLEE.format(2))

    def call(dtype="float64", cache="cache"):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / cache)}
        command = [sys.executable, "-B", "-c", CALL, dtype]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).strip()

    return call


def test_processes_that_compile_at_once_keep_their_own_code(call, tmp_path):
    # Neither sees what the other writes.
    assert [call("float64", "cache"), call("int64", "other")] == ["14.0 False", "14 False"]
    shutil.copytree(tmp_path / "other", tmp_path / "cache", dirs_exist_ok=True)
    assert [call("float64"), call("int64")] == ["14.0 True", "14 True"]


def test_an_edited_callee_and_a_damaged_file_are_compiled_again(call, tmp_path):
    assert call() == "14.0 False"
    (tmp_path / "callee.py").write_text(CALLEE.format(3))
    assert call() == "21.0 False"
    for file in (tmp_path / "cache").rglob("*.nbc"):
        os.truncate(file, 100)
    assert [call(), call()] == ["21.0 False", "21.0 True"]
