import math


async def test_a_new_sweep_from_the_form(visit):
    async with visit() as user:
        await user.press("n")
        await user.choose("wave")
        await user.sees("New wave run", "How many half-waves.")
        await user.type("tall")
        await user.press("down", "down")
        await user.type("2.5")
        await user.press("enter")
        (line,) = [line for line in user.lines if "✗ takes a whole number from 1 to 50" in line]
        assert "order" in line and "tall" not in user.saved
        await user.type("1,2")
        await user.press("up", "up", "up")
        await user.type("1:100:3:log")
        await user.sees("3 values", "6 runs")
        await user.press("enter")
        await user.sees("6/6 done", "spikescape sweep wave", "spikescape.sweep(")
        assert user.saved["tall"] == {"solver": "wave", "order": [1, 2], "height": "1:100:3:log"}


async def test_an_edit_marks_the_result_outdated_and_undoing_it_brings_it_back(visit, demo):
    async def set_rate(text):
        await user.press("e")
        await user.sees("Edit slow")
        await user.press("down", "down", "down")
        await user.type(text)
        await user.press("ctrl+s")

    async with visit() as user:
        await set_rate("1/4")
        await user.sees("↻ outdated", "A damped wave (outdated)")
        assert "0.606531" not in user.table[1]
        await user.press("r")
        await user.sees(f"{math.exp(-0.25):.7f}")
        await set_rate("0.5")
        await user.sees("0.6065307", "✓ done")
    assert "# A comment that the app must keep." in (demo / "session.toml").read_text()


async def test_a_refused_save_keeps_what_was_typed(visit):
    async with visit() as user:
        await user.press("e")
        await user.sees("Edit slow")
        await user.type("fast")
        await user.press("enter")
        await user.sees("another run is called 'fast'", "Edit slow")
        await user.type("calm")
        await user.press("down")
        await user.type("Renamed.")
        await user.press("down", "down", "down")
        await user.type("3")
        await user.sees("give either lifetime or rate, not both")
        await user.type("")
        await user.press("ctrl+s")
        await user.sees("─ calm ─")
        assert user.saved["calm"] == {"solver": "wave", "note": "Renamed.", "order": 3, "rate": 0.5}


async def test_cloning_a_point_of_a_sweep_gives_one_run(visit):
    async with visit() as user:
        await user.press("j", "j", "enter", "j", "j", "c")
        await user.sees("Clone of scan")
        await user.press("ctrl+s")
        await user.sees("scan-2")
        assert user.saved["scan-2"] == {"solver": "wave", "order": 3, "rate": 2}


async def test_changes_on_disk_appear_and_a_misspelt_key_can_be_mended(visit, demo):
    file = demo / "session.toml"
    good = file.read_text()
    async with visit() as user:
        file.write_text(good + "[runs.oops\n")
        await user.sees("✗", "session.toml:26")
        assert user.table[1][0] == "slow"
        file.write_text(good + '[runs.typo]\nsolver = "wave"\nrat = 2\n')
        await user.sees("? invalid")
        await user.press("G", "e")
        await user.sees("Edit typo", "did you mean rate?")
        await user.press("up")
        await user.type("")
        await user.press("ctrl+s")
        await user.no_longer_sees("invalid")
        assert user.saved["typo"] == {"solver": "wave"}


async def test_commands_are_shown_and_copied(visit):
    async with visit() as user:
        await user.press("i")
        await user.sees("spikescape run wave order=3 rate=0.5", 'spikescape.run("wave", order=3')
        await user.press("C")
        assert user.app.clipboard.startswith("spikescape run wave order=3 rate=0.5 --plugin")
        await user.press("Y")
        assert user.app.clipboard.startswith('spikescape.run("wave", order=3, rate=0.5, ')
