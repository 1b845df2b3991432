import shutil
from pathlib import Path

import bpy
import numpy as np
import pytest
from in_blender import stage
from moves import LEFT, RIGHT, SUN, at, move_sun, path_of, sun_is_at

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def two_steps(sky):
    move_sun(SUN, LEFT)
    move_sun(LEFT, RIGHT)


def save(path, **options):
    path.parent.mkdir(exist_ok=True)
    bpy.ops.wm.save_as_mainfile(filepath=str(path), **options)


def test_undo_brings_back_the_old_world_and_redo_the_new(sky):
    bpy.ops.spheredrag.add_drag(handle=at(SUN), target=at(LEFT))
    bpy.ops.ed.undo_push(message="Dragged")
    bpy.ops.spheredrag.apply()
    bpy.ops.ed.undo()
    assert sun_is_at(at(SUN)) and len(stage.state().markers) == 1
    bpy.ops.ed.redo()
    assert sun_is_at(at(LEFT))


def test_any_step_can_be_shown_and_compared_with_its_parent(two_steps):
    for index, place in ((0, SUN), (2, RIGHT), (1, LEFT)):
        stage.state().shown_step = index
        assert sun_is_at(at(place))
    for place in (SUN, LEFT):
        bpy.ops.spheredrag.compare()
        assert sun_is_at(at(place))


def test_a_step_is_reopened_and_adjusted(sky):
    state = stage.state()
    state.light_strength, state.parameters.iterations, state.seed = 2, 33, 7
    state.use_mask_radius = True
    move_sun()
    first = stage.pixels_of(stage.shown()).max()
    assert state.light_strength == 1
    state.seed = 0
    bpy.ops.spheredrag.reopen()
    assert sun_is_at(at(SUN))
    assert (state.light_strength, state.parameters.iterations, state.seed) == (2, 33, 7)
    state.light_strength = 4
    bpy.ops.spheredrag.apply()
    assert stage.pixels_of(stage.shown()).max() == pytest.approx(2 * first, rel=0.01)
    assert len(state.steps) == 3


def test_an_aligned_sun_lamp_follows_through_the_history(sky):
    def add_lamp(direction):
        lamp = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
        lamp.rotation_euler = direction.to_track_quat("Z", "Y").to_euler()
        bpy.context.scene.collection.objects.link(lamp)
        return lamp

    def shines_from(lamp, pixel):
        bpy.context.view_layer.update()
        return stage.degrees_between(lamp.matrix_world.col[2].xyz, at(pixel)) < 0.1

    aligned, other = add_lamp(at(SUN)), add_lamp(at((100, 80)))
    move_sun(SUN, LEFT)
    assert shines_from(aligned, LEFT) and shines_from(other, (100, 80))
    move_sun(LEFT, RIGHT)
    for index, place in ((0, SUN), (2, RIGHT), (1, LEFT)):
        stage.state().shown_step = index
        assert shines_from(aligned, place)


def test_results_of_an_unsaved_file_move_into_the_project_when_it_is_saved(two_steps, tmp_path):
    waiting = path_of(stage.shown())
    assert not waiting.is_relative_to(bpy.app.tempdir)
    save(tmp_path / "project/scene.blend")
    assert stage.shown().filepath_raw.startswith("//")
    bpy.ops.wm.read_homefile(use_empty=True)
    assert not waiting.exists()
    (tmp_path / "project").rename(tmp_path / "moved")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "moved/scene.blend"))
    assert sun_is_at(at(RIGHT))
    stage.state().shown_step = 1
    assert sun_is_at(at(LEFT))


@pytest.mark.parametrize("is_copy", [False, True])
def test_a_file_saved_elsewhere_has_results_of_its_own(two_steps, tmp_path, is_copy):
    save(tmp_path / "first/scene.blend")
    save(tmp_path / "second/other.blend", copy=is_copy)
    assert path_of(stage.shown()).is_relative_to(Path(bpy.data.filepath).parent)
    shutil.rmtree(tmp_path / "first")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "second/other.blend"))
    assert sun_is_at(at(RIGHT))


def test_freeing_spares_what_is_shown_what_is_saved_and_what_is_not_ours(two_steps, tmp_path):
    save(tmp_path / "scene.blend")
    saved, hidden = path_of(stage.shown()), path_of(stage.state().steps[1].image)
    (notes := saved.with_name("notes.exr")).touch()
    move_sun(RIGHT, SUN)
    # A .blend could name any file as a step.
    (foreign := tmp_path / "sky_edit1_abcdef.exr").touch()
    step = stage.state().steps.add()
    step.image, step.original = bpy.data.images.load(str(foreign)), stage.state().steps[0].image
    bpy.ops.spheredrag.free_steps()
    assert not hidden.exists()
    assert set(saved.parent.iterdir()) == {saved, notes, path_of(stage.shown())}
    assert foreign.exists()
    assert [step.name for step in stage.state().steps] == ["Original", "3. Drag"]
    bpy.ops.spheredrag.compare()
    assert stage.shown().name == "sky.exr"


def test_the_exported_edit_is_the_one_that_was_applied(sky, tmp_path):
    stage.state().engine, stage.state().prompt = "WARP", 'a "clear" sky, 空'
    bpy.ops.spheredrag.add_pin(direction=(0, 0, -1))
    bpy.ops.spheredrag.add_drag(handle=at(SUN), target=at(LEFT))
    drafted = stage.addon("world.draft").read(sky)
    bpy.ops.spheredrag.apply()
    bpy.ops.spheredrag.export_edit(filepath=str(tmp_path / "edit.json"))
    assert stage.core("data.edit").Edit.from_json((tmp_path / "edit.json").read_text()) == drafted


def test_a_file_of_format_1_opens_whole(tmp_path):
    shutil.copytree(SAMPLES / "format-1", tmp_path / "project")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "project/scene.blend"))
    state, edit = stage.state(), stage.addon("world.draft").read(bpy.context.scene.world)
    assert state.format_version == 1
    assert (edit.engine, edit.preset, edit.mode, edit.anchor) == (
        "diffusion",
        "paper",
        "copy",
        "wall",
    )
    assert (edit.subject, edit.prompt, edit.seed) == ("object", "a harbour", 5)
    assert (edit.light.strength, edit.light.size, edit.light.color) == (2, 3, (1, 0.5, 0.25))
    assert edit.overrides == {"iterations": 33, "gcta": False}
    assert edit.mask_radius_deg == pytest.approx(25)
    assert [(d.handle, d.target) for d in edit.drags] == [((1, 0, 0), (0, 1, 0))]
    assert (edit.pins, edit.include, edit.exclude) == (((0, 0, 1),), ((0, -1, 0),), ((-1, 0, 0),))
    assert [stroke.radius_deg for stroke in edit.mask.strokes] == [20]
    assert [stroke.erase for stroke in edit.selection.strokes] == [True]

    assert [step.name for step in state.steps] == ["Original", "1. Move light"]
    after, lamp = stage.pixels_of(stage.shown()), bpy.data.objects["Sun"]
    aim = lamp.matrix_world.col[2].xyz.copy()
    bpy.ops.spheredrag.reopen()
    assert stage.degrees_between(aim, lamp.matrix_world.col[2].xyz) > 15
    bpy.ops.spheredrag.apply()
    assert np.argmax(stage.pixels_of(stage.shown())) == np.argmax(after)
