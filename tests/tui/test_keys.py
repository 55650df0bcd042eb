import importlib
import pkgutil
import re
from pathlib import Path

from textual.dom import DOMNode

import spikescape.tui
from spikescape.plugins.discovery import Plugins
from spikescape.tui.app import SpikescapeApp
from spikescape.tui.browser import key_owners
from spikescape.tui.keys import declared, key_names

OWNERS = key_owners(SpikescapeApp)
MODULES = [
    importlib.import_module(f"spikescape.tui.{module.name}")
    for module in pkgutil.iter_modules(spikescape.tui.__path__)
]


def test_the_docs_list_every_key_as_the_app_does():
    page = (Path(__file__).parents[2] / "docs/app.md").read_text(encoding="utf-8")
    tables = [
        f"### {owner.HELP}\n\n| Key | Action |\n|---|---|\n"
        + "".join(
            f"| {' '.join(f'`{name}`' for name in key_names(b.key))} | {b.tooltip} |\n"
            for b in declared(owner)
        )
        for owner in OWNERS
    ]
    assert page.partition("\n## Keys\n")[2].strip() == "\n".join(tables).strip()


def test_every_widget_with_keys_is_in_the_help_and_has_their_actions():
    classes = {value for module in MODULES for value in vars(module).values() if callable(value)}
    ours = {c for c in classes if isinstance(c, type) and c.__module__.startswith("spikescape")}
    widgets = {c for c in ours if issubclass(c, DOMNode)}
    assert {c for c in widgets if "BINDINGS" in vars(c) and declared(c)} == set(OWNERS)
    for owner in OWNERS:
        for binding in declared(owner):
            action = binding.action.partition("(")[0]
            assert action.startswith("app.") or hasattr(owner, f"action_{action}")


def test_the_app_knows_no_solver_by_name():
    source = "".join(Path(module.__file__).read_text(encoding="utf-8") for module in MODULES)
    assert not re.search("|".join(Plugins().solvers()), source)


async def test_the_help_lists_every_action(visit):
    async with visit(size=(80, 130)) as user:
        await user.press("?")
        await user.sees(*(binding.tooltip for owner in OWNERS for binding in declared(owner)))


async def test_the_palette_runs_the_actions_of_any_pane(visit):
    async with visit(size=(80, 24)) as user:
        for command, effect in (
            ("next plot", "Its envelope"),
            ("last run", "5/5"),
            ("clone", "Clone"),
        ):
            await user.press("ctrl+p")
            await user.choose(command)
            await user.sees(effect)
