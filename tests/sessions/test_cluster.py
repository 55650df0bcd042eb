"""A real `dask scheduler` and real `dask worker`s, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys

import psutil
import pytest

from spikescape.plugins.discovery import Plugins
from spikescape.sessions.compute import compute
from spikescape.sessions.execute import run
from spikescape.sessions.files import SessionError
from spikescape.sessions.session import Session

distributed = pytest.importorskip("distributed")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
NO_PAGES = {f"DASK_DISTRIBUTED__{who}__HTTP__ROUTES": "[]" for who in ("SCHEDULER", "WORKER")}


@pytest.fixture
def dask(tmp_path):
    """Start a Dask program in a folder of its own."""
    started = []

    def start(*arguments, path=""):
        (home := tmp_path / f"node-{len(started)}").mkdir()
        with (home / "log").open("w") as log:
            command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
            environment = {**os.environ, "PYTHONPATH": str(path), "TMPDIR": str(home), **NO_PAGES}
            started.append(subprocess.Popen(command, cwd=home, env=environment, stderr=log))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def cluster(dask, tmp_path, wait_for, gates):
    file = tmp_path / "scheduler.json"

    class Cluster:
        scheduler = dask("scheduler", "--port", 0, "--scheduler-file", file)
        text = wait_for(
            lambda: file.exists() and file.read_text().endswith("}") and file.read_text()
        )
        address = json.loads(text)["address"]

        def worker(self, path=""):
            return dask("worker", self.address, "--nthreads", 1, "--no-nanny", path=path)

    return Cluster()


def test_a_session_on_a_cluster_through_thick_and_thin(
    session, cluster, gates, statuses, wait_for, wait_until_gone
):
    def progress(of):
        session.refresh()
        return getattr(session.active()[of.key], "message", "")

    (data := session.folder / "data.txt").write_text("input")
    runs = session.add("toy", {"x": "1/3, 2", "mode": "fine,segfault", "data": data}).runs
    session.submit(runs, scheduler=cluster.address)
    first = cluster.worker()
    assert compute(session, scheduler=cluster.address).done == 2
    assert statuses(session) == ["done", "failed"] * 2
    assert "toy_plugin.py crashed its process" in session.state(runs[1]).message
    there, here = session.result(runs[0]), run(session.plugins, "toy", {"x": "1/3", "data": data})
    assert (there.summary["content"], there.plots) == ("input", here.plots)
    assert there.arrays["y"].tobytes() == here.arrays["y"].tobytes()

    # Live progress and curves, and a cancel that reaches the worker.
    (slow,) = session.add("toy", {"x": 5, "gate": 1}).runs
    session.submit([slow], scheduler=cluster.address)
    wait_for(lambda: progress(slow) == "at the gate" and session.result(slow))
    assert psutil.Process(gates.worker_of(5)).ppid() == first.pid
    session.cancel([slow])
    wait_until_gone(gates.worker_of(5))

    # A worker killed in mid-run: another takes over.
    (orphan,) = session.add("toy", {"x": 6, "gate": 1}).runs
    session.submit([orphan], scheduler=cluster.address)
    child = gates.worker_of(6)
    first.kill()
    wait_until_gone(child)
    wait_for(lambda: progress(orphan).startswith("waiting for a worker"))
    gates.open(1)
    cluster.worker()
    wait_for(lambda: statuses(session)[-2:] == ["cancelled", "done"])

    # The scheduler killed.
    session.submit(session.add("toy", {"x": 7, "gate": 2}).runs, scheduler=cluster.address)
    gates.worker_of(7)
    cluster.scheduler.kill()
    wait_for(lambda: statuses(session)[-1] == "interrupted")


def test_the_command_line_gives_the_same_table_on_a_cluster(cluster, tmp_path):
    def table(*options):
        words = ["sweep", "state-evolution", "p=3,4", "inv_delta2=1.5:3:3", "--csv", *options]
        return subprocess.check_output([sys.executable, "-m", "spikescape", *words], timeout=120)

    cluster.worker()
    assert table("--scheduler", cluster.address, "--session", tmp_path / "study") == table()
    with distributed.Client(cluster.address, set_as_default=False) as client:
        tasks = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert list(tasks.values()) == [6]


def test_workers_that_lack_the_plugin_or_differ_are_passed_over(
    cluster, install, toy_source, tmp_path
):
    site = install("toys", toy_source)
    with (
        Session(tmp_path / "study", Plugins(), create=True) as session,
        distributed.Client(cluster.address, set_as_default=False) as client,
    ):
        runs = session.add("toy", {"x": "1:6:6"}).runs

        def outcome():
            tally = compute(session, scheduler=cluster.address)
            return tally.done, session.state(runs[0]).message

        (tmp_path / "spikescape.py").write_text("raise ImportError('hidden')")
        bare = cluster.worker(tmp_path)
        assert outcome()[1].endswith("Spikescape is not installed there (hidden)")

        bare.kill()
        lacking = cluster.worker()
        done, message = outcome()
        assert done == 0
        assert message.startswith("Dask worker tcp://127.0.0.1:")
        assert "cannot run toy: there is none called 'toy'" in message

        lacking.kill()
        older = shutil.copytree(site, tmp_path / "older", ignore=shutil.ignore_patterns("*.pyc"))
        (older / "toys.py").write_text(toy_source.replace('"1",', '"0.9",'))
        cluster.worker(older)
        done, message = outcome()
        assert done == 0
        assert "toy has version 0.9 where it runs, not 1" in message

        cluster.worker(site)
        client.wait_for_workers(2, timeout=60)
        assert outcome() == (6, "")


def test_a_scheduler_that_does_not_answer(session, statuses):
    session.add("toy", {})
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"tcp://127.0.0.1:{mute.getsockname()[1]}"
        with pytest.raises(SessionError, match=f"no Dask scheduler answers at {address}"):
            compute(session, scheduler=address)
    assert statuses(session) == ["new"]
