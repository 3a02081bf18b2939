import json
import os

from screens import BLUE, FROM_ABOVE, RED, brickyard, decibels, render, write_floor

CORAL = "demo:coral:64"


def test_it_opens_turns_changes_its_window_and_rests(view, tmp_path):
    window = view(CORAL)
    first = window.picture()
    assert decibels(first, render(tmp_path, CORAL, first)) > 45

    x, y = window.middle()
    window.drag((x, y), (x + 150, y + 40))
    turned = window.picture()
    assert decibels(first, turned) < 25

    window.raise_the_window()
    assert window.picture().mean() < 0.95 * turned.mean()
    assert window.ticks_in(1.5) == 0


def test_it_outlives_a_bad_input_and_opens_a_typed_one(view, tmp_path):
    (tmp_path / "cut.nii").write_bytes(b"\x5c\x01\x00\x00")
    window = view(tmp_path / "cut.nii")
    red, green, blue = window.shot()[40, 640]
    assert int(red) > 2 * int(green) == 2 * int(blue), "there is no banner"
    window.key("Escape")
    window.key("Control+o")
    window.write(CORAL)
    window.key("Enter")
    picture = window.picture()
    assert decibels(picture, render(tmp_path, CORAL, picture)) > 45


def test_a_voxel_is_added_and_saved(view, tmp_path):
    window = view(write_floor(tmp_path / "floor.vox"), "--scene", json.dumps(FROM_ABOVE))
    assert window.color_in_the_middle() == BLUE
    window.key("b")
    window.click(*window.middle())
    assert window.color_in_the_middle() == RED

    window.key("Control+s")
    window.key("Control+a")
    window.write(tmp_path / "floor.bricks")
    window.key("Enter")
    assert json.loads(brickyard("info", tmp_path / "floor.bricks", "--json").stdout)["solid_voxels"] == 257


def test_it_goes_on_in_less_memory(view, faulty_driver, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("FAULTY_REFUSE_3D", "2")
    picture = view(CORAL).picture()
    assert capfd.readouterr().out.split() == 2 * ["fault"]
    assert decibels(picture, render(tmp_path, CORAL, picture)) > 45


def test_edits_outlive_a_lost_device_and_are_saved_if_none_lasts(view, faulty_driver, tmp_path, monkeypatch):
    trigger = tmp_path / "lose"
    monkeypatch.setenv("FAULTY_LOSE_ON", str(trigger))
    monkeypatch.setenv("HOME", str(tmp_path))
    window = view(write_floor(tmp_path / "floor.vox"), "--scene", json.dumps(FROM_ABOVE))
    window.key("b")
    window.click(*window.middle())

    trigger.touch()
    window.move(500, 8)
    window.until(lambda: not trigger.exists(), "the loss")
    window.settle()
    window.find()
    assert window.color_in_the_middle() == RED
    window.key("Control+z")
    assert window.color_in_the_middle() == BLUE
    window.click(*window.middle())

    trigger.touch()
    window.move(500, 8)
    while window.process.poll() is None:
        trigger.touch()
        window.pause(0.002)
    (saved,) = tmp_path.glob("unsaved-*.bricks")
    assert window.process.returncode == 1
    assert json.loads(brickyard("info", saved, "--json").stdout)["solid_voxels"] == 257


def test_without_a_display_it_points_to_serve():
    run = brickyard("view", env={name: value for name, value in os.environ.items() if "DISPLAY" not in name})
    assert run.returncode == 1
    assert "brickyard serve" in run.stderr
