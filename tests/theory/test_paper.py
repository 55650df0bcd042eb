import csv
import subprocess
import sys
from pathlib import Path

import pytest

from spikescape.sessions.session import Session
from spikescape.sessions.status import Status


def test_one_command_makes_every_figure_and_meets_the_stated_numbers(tmp_path):
    command = [Path(sys.executable).with_name("spikescape"), "paper", tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for number in range(1, 11):
        assert (tmp_path / f"fig{number}.png").read_bytes().startswith(b"\x89PNG")
        assert (tmp_path / f"fig{number}.pdf").read_bytes().startswith(b"%PDF")

    def rows(name):
        return list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))

    table = {int(row["p"]): float(row["tricritical_deltap"]) for row in rows("table1.csv")}
    assert list(table) == list(range(4, 11)) and table[6] == pytest.approx(0.3072)
    # docs/differences.md accounts for Table 1, and for the rescaling of Fig. 8.
    allowed = {"Table 1": 0.08, "Fig. 8": 0.2}
    for row in rows("stated.csv"):
        assert row["what"] in printed
        assert abs(float(row["relative_difference"])) < allowed.get(row["source"], 0.02)
    with Session(tmp_path) as session:
        assert {session.state(run).status for run in session.runs()} == {Status.DONE}
