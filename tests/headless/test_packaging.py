import os
import subprocess
import sys
import sysconfig

FOLDERS = {"headless": "", **{name: name for name in ("plugins", "sessions", "solvers", "tui")}}


def test_a_wheel_has_one_name_and_every_file_and_works_alone(root, install, tmp_path, strict_json):
    site = install(root, tmp_path)
    names = {path.name for path in site.iterdir() if path.suffix != ".dist-info"}
    assert names == {"spikescape", "bin"}

    sources = {
        os.path.join(target, path.relative_to(root / folder))  # noqa: PTH118
        for folder, target in FOLDERS.items()
        for path in (root / folder).rglob("*")
        if path.is_file()
        and not any(part.startswith((".", "__pycache__")) for part in path.parts[len(root.parts) :])
    }
    package = site / "spikescape"
    assert {str(p.relative_to(package)) for p in package.rglob("*") if p.is_file()} == sources

    # -S leaves out the .pth files, through which the checkout is installed.
    environment = os.environ | {"PYTHONPATH": f"{site}{os.pathsep}{sysconfig.get_path('purelib')}"}
    line = [sys.executable, "-S", "-m", "spikescape", "sweep", "state-evolution", "--json"]
    done = subprocess.run([*line, "p=3,4"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert [row["status"] for row in strict_json(done.stdout)] == ["done", "done"]
