import os
import pty
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

import spikescape


def test_json_is_strict_and_agrees_with_python(cli, strict_json):
    done = cli("run", "state-evolution", "deltap=inf", "delta2=1/4", "--json")
    printed = strict_json(done.stdout)
    assert list(printed) == ["solver", "params", "summary"]
    assert printed["params"]["deltap"] == "inf"
    assert printed["summary"]["m_final"] == pytest.approx(0.75**0.5, abs=1e-12)
    assert printed["summary"] == spikescape.run(printed["solver"], **printed["params"]).summary
    assert done.stderr == ""


def test_a_pipe_gets_every_digit_and_no_plot(cli, toy):
    lines = cli("--plugin", toy, "run", "toy").stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["third", "absent", "endless", "words"]
    assert float(lines[0].split()[1]) == 1 / 3


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("gradient-flo", "solver: .* did you mean gradient-flow"),
        ("gradient-flow tmax=3", "tmax: .* did you mean t_max"),
        ("gradient-flow p=2.5", "p: takes a whole number from"),
        ("gradient-flow deltap=0", "deltap: takes a number from"),
        ("gradient-flow delta2=nan", "delta2: takes a number from"),
        ("gradient-flow m0=-1.5", "m0: takes a number from -1 to 1"),
        ("gradient-flow delta2=1 inv_delta2=1", "delta2: give either delta2 or inv_delta2"),
        ("gradient-flow delta2=1,5", "delta2: 1,5 is ambiguous"),
        ("gradient-flow p=3 p=4", "p: is given twice"),
        ("gradient-flow p 3", "p: write each parameter as key=value"),
        ("gradient-flow \x1b[2Jp=3", ".*has no such parameter"),
        ("gradient-flow --name a", "name: .* give a session"),
        ("gradient-flow p=0 --session s", "p: takes"),
        ("toy --plugin missing.py", "plugin: .*missing.py"),
    ],
)
def test_bad_input_gets_one_message_that_names_the_field(cli, tmp_path, words, expected):
    done = cli("run", *words.split(), status=2)
    assert re.fullmatch(f"Error: {expected}.*\n", done.stderr)
    assert done.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_a_plugin_that_prints_does_not_spoil_stdout(cli, toy, strict_json):
    done = cli("run", "toy", "mode=prints", "--json", "--plugin", toy, TOY_NOISY="1")
    summary = strict_json(done.stdout)["summary"]
    assert (summary["absent"], summary["endless"]) == (None, "inf")


@pytest.mark.parametrize("mode", ["raises", "crashes", "rubbish"])
def test_a_failed_run_exits_1_and_names_the_plugin(cli, toy, mode):
    done = cli("run", "toy", f"mode={mode}", "--plugin", toy, status=1)
    assert re.match("Error: .*toy_plugin.py", done.stderr.splitlines()[-1])
    assert done.stdout == ""


def test_a_session_computes_a_run_once(cli, toy, calls):
    words = ["run", "toy", "slope=6", "--session", "s", "--json", "--plugin", toy]
    assert cli(*words).stdout == cli(*words).stdout
    assert len(calls()) == 1
    assert [row["third"] for row in spikescape.load("s")] == [2]


def test_a_terminal_gets_a_bar_the_summary_and_a_plot(program):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24"}
    line = [program, "run", "state-evolution", "deltap=inf", "inv_delta2=4"]
    with subprocess.Popen(line, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        screen = b""
        with suppress(OSError):  # how a terminal reports its end
            while chunk := os.read(ours, 65536):
                screen += chunk
    os.close(ours)
    assert process.returncode == 0
    assert re.search("━.*m_final +0.8660254.*[\u2801-\u28ff]", screen.decode(), re.DOTALL)


AS_IF_BUILT_IN = """
from spikescape.plugins.discovery import Plugins
Plugins.is_builtin = lambda *_: True
"""
MAIN = """
import signal
from spikescape.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
main()
"""


@pytest.mark.parametrize(
    ("setup", "words", "stop"),
    [
        (AS_IF_BUILT_IN, "run toy mode=hangs", signal.SIGINT),
        ("", "run toy mode=hangs", signal.SIGINT),
        ("", "sweep toy mode=hangs slope=1,2,3 --jobs 1", signal.SIGINT),
        ("", "sweep toy mode=hangs slope=1,2,3 --jobs 1", signal.SIGTERM),
    ],
    ids=["built-in", "plugin", "sweep", "killed-sweep"],
)
def test_ctrl_c_stops_compiled_code_and_leaves_no_worker(toy, calls, tmp_path, setup, words, stop):
    line = [sys.executable, "-c", setup + MAIN, *words.split(), "--plugin", toy]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            deadline = time.monotonic() + 120
            while not calls():
                assert time.monotonic() < deadline and process.poll() is None
                time.sleep(0.02)
            worker = psutil.Process(calls()[0])
            process.send_signal(stop)
            errors = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    assert process.returncode in (130, -signal.SIGINT)
    assert "Traceback" not in errors
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.02)
    if words.startswith("sweep"):
        assert len(spikescape.load(errors.split()[-1], plugins=toy)) == 3


def test_a_closed_pipe_is_no_error(program):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([program, "solvers"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_the_app_asks_for_a_terminal(cli):
    assert "needs a terminal" in cli(status=2).stderr
