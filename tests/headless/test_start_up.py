"""Start-up is import time, so these tests hold what may be imported."""

import re
import subprocess
import sys

import pytest

from spikescape.plugins.discovery import Plugins

NUMERICS = {"numpy", "scipy", "numba"}
NOT_FOR_A_RUN = {"rich", "textual", "plotext", "matplotlib", "tomlkit", "filelock", "dask"}


def imported_by(code, *words):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    done = subprocess.run(
        [sys.executable, "-c", f"{report}\n{code}", *words], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


@pytest.mark.parametrize(
    ("words", "forbidden"),
    [
        ("--help", NUMERICS | NOT_FOR_A_RUN | {"pluggy"}),
        ("solvers", NUMERICS | NOT_FOR_A_RUN),
        ("run state-evolution --json", NOT_FOR_A_RUN | {"numba", "psutil"}),
    ],
)
def test_a_command_imports_only_what_it_needs(words, forbidden):
    modules = imported_by("from spikescape.cli import main; main()", *words.split())
    assert "click" in modules
    assert modules & forbidden == set()


def test_compiled_kernels_load_without_the_compiler():
    code = "import spikescape; spikescape.run('finite-descent', n=20, t_max=1)"
    imported_by(code)  # fills the cache
    modules = imported_by(code)
    assert {"spikescape.solvers.finite.kernels", "spikescape.solvers.flow.blocks"} <= modules
    assert "numba.np.arrayobj" not in modules


def test_importing_the_package_imports_none_of_its_parts():
    assert {m for m in imported_by("import spikescape") if "spikescape." in m} == set()


def test_no_solver_is_known_by_name(root):
    names = "|".join(name.replace("-", "[-_]") for name in Plugins().solvers())
    sources = list((root / "headless").rglob("*.py"))
    assert sources
    assert [path for path in sources if re.search(names, path.read_text("utf-8"))] == []
