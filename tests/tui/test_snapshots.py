"""Accept a new look with `pytest tests/tui/test_snapshots.py --snapshot-update`."""

import pytest

from spikescape.plugins.discovery import Plugins
from spikescape.tui import details

SCENES = {
    "run": ({}, [], ["0.6065307"]),
    "sweep": ({}, ["j", "j", "enter"], ["rate=1 ", "What differs"]),
    "form": ({}, ["e", "down", "down", "x"], ["✗ takes"]),
    "tuning": ({}, ["t"], ["✓ done", "‹ 0.5 ›"]),
    "phases-in-16-colours": ({"colours": 16, "plain": True}, ["G", "k"], ["threshold"]),
}


@pytest.mark.parametrize("size", [(80, 24), (140, 40)], ids=["80x24", "140x40"])
@pytest.mark.parametrize("scene", SCENES)
def test_screen(snap_compare, app_on_demo, user_of, monkeypatch, scene, size):
    look, keys, texts = SCENES[scene]
    monkeypatch.setattr(details, "duration_text", lambda _: "1 ms")
    monkeypatch.setattr(Plugins, "file_of", lambda *_: "toys.py")

    async def arrive(pilot):
        user = user_of(pilot)
        await user.sees("0.6065307")
        await user.press(*keys)
        await user.sees(*texts)

    assert snap_compare(app_on_demo(**look), terminal_size=size, run_before=arrive)
