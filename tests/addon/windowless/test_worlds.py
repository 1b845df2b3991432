"""Worlds as artists build them. Cycles is the judge of where things are."""

import math

import bpy
import numpy as np
import pytest
from in_blender import stage
from mathutils import Vector
from moves import LEFT, at, move_sun, path_of, sun_is_at


def link(source, sink):
    source.id_data.links.new(source, sink)


def add(kind, tree=None):
    return (tree or bpy.context.scene.world.node_tree).nodes.new(kind)


def mapping_of_type(kind):
    def build():
        mapping = stage.node("MAPPING")
        mapping.vector_type = kind
        mapping.inputs["Rotation"].default_value = 0.3, -0.2, 1.0
        mapping.inputs["Scale"].default_value = -1, 1, 1.2
        mapping.inputs[1].default_value = 0.05, 0, 0.1

    return build


def own_mapping():
    stage.node("TEX_ENVIRONMENT").texture_mapping.rotation = 0, 0.2, 2.0


def no_mapping():
    bpy.context.scene.world.node_tree.nodes.remove(stage.node("MAPPING"))


def muted_mapping():
    stage.node("MAPPING").mute = True


def reroutes_and_vector_rotate():
    first, second, turn = add("NodeReroute"), add("NodeReroute"), add("ShaderNodeVectorRotate")
    turn.rotation_type, turn.invert, turn.inputs["Angle"].default_value = "X_AXIS", True, 0.4
    link(stage.node("MAPPING").outputs[0], first.inputs[0])
    link(first.outputs[0], turn.inputs[0])
    link(turn.outputs[0], stage.node("TEX_ENVIRONMENT").inputs[0])
    link(stage.node("TEX_ENVIRONMENT").outputs[0], second.inputs[0])
    link(second.outputs[0], stage.node("BACKGROUND").inputs[0])


def group_with_a_rotation_input():
    tree = bpy.data.node_groups.new("HDRI", "ShaderNodeTree")
    tree.interface.new_socket("Degrees", in_out="INPUT", socket_type="NodeSocketFloat")
    tree.interface.new_socket("Color", in_out="OUTPUT", socket_type="NodeSocketColor")
    kinds = ("Math", "CombineXYZ", "TexCoord", "Mapping", "TexEnvironment")
    radians, combine, coordinates, mapping, texture = (add(f"ShaderNode{k}", tree) for k in kinds)
    radians.operation, texture.image = "RADIANS", stage.shown()
    link(add("NodeGroupInput", tree).outputs[0], radians.inputs[0])
    link(radians.outputs[0], combine.inputs["Z"])
    link(combine.outputs[0], mapping.inputs["Rotation"])
    link(coordinates.outputs["Generated"], mapping.inputs[0])
    link(mapping.outputs[0], texture.inputs[0])
    link(texture.outputs[0], add("NodeGroupOutput", tree).inputs[0])
    group = add("ShaderNodeGroup")
    group.node_tree = tree
    group.inputs[0].default_value = 135
    link(group.outputs[0], stage.node("BACKGROUND").inputs[0])


def mix_in(image):
    second, mix = add("ShaderNodeTexEnvironment"), add("ShaderNodeMixRGB")
    second.image = image
    link(stage.node("MAPPING").outputs[0], second.inputs[0])
    link(stage.node("TEX_ENVIRONMENT").outputs[0], mix.inputs[1])
    link(second.outputs[0], mix.inputs[2])
    link(mix.outputs[0], stage.node("BACKGROUND").inputs[0])
    return second


def one_image_in_two_nodes():
    mix_in(stage.shown())


def packed():
    stage.shown().pack()
    stage.shown().filepath_raw = "//gone/sky.exr"


def generated():
    image = bpy.data.images.new("Painted", 512, 256, float_buffer=True)
    image.pixels.foreach_set(stage.pixels_of(stage.shown())[::-1].reshape(-1))
    stage.node("TEX_ENVIRONMENT").image = image


def aces():
    stage.shown().colorspace_settings.name = "ACEScg"


def tree_layout(world):
    tree = world.node_tree
    links = [(link.from_node.name, link.to_node.name) for link in tree.links]
    return [(node.name, tuple(node.location)) for node in tree.nodes], links


BUILDS = {
    **{kind: mapping_of_type(kind) for kind in ("POINT", "TEXTURE", "VECTOR", "NORMAL")},
    **{
        build.__name__: build
        for build in (
            *(own_mapping, no_mapping, muted_mapping, reroutes_and_vector_rotate),
            *(group_with_a_rotation_input, one_image_in_two_nodes, packed, aces),
        )
    },
}


@pytest.mark.parametrize("name", BUILDS)
def test_the_sun_lands_on_the_target(sky, name):
    BUILDS[name]()
    layout, source = tree_layout(sky), stage.shown()
    sun = stage.brightest_direction()
    target = (sun + Vector((0, 0, 1)).cross(sun) * 0.5).normalized()
    bpy.ops.spheredrag.add_drag(handle=sun, target=target)
    bpy.ops.spheredrag.apply(engine="WARP")
    assert sun_is_at(target)
    assert tree_layout(sky) == layout
    assert stage.shown().colorspace_settings.name == source.colorspace_settings.name
    assert bool(stage.shown().packed_file) == bool(source.packed_file)


def test_a_painted_float_image_keeps_its_values(sky):
    generated()
    before = stage.pixels_of(stage.shown())
    move_sun()
    assert sun_is_at(at(LEFT))
    assert np.array_equal(stage.pixels_of(stage.shown())[150:], before[150:])


def test_a_generated_byte_image_is_edited(sky):
    image = stage.node("TEX_ENVIRONMENT").image = bpy.data.images.new("Grid", 512, 256)
    image.generated_type = "COLOR_GRID"
    stage.state().mode = "STRETCH"
    move_sun(end=(305, 80))
    changed = (stage.pixels_of(stage.shown()) != stage.pixels_of(image)).any(axis=-1)
    assert changed[70:90, 290:310].any() and not changed[180:].any()


def test_the_chosen_one_of_several_textures_is_edited(sky, worlds):
    first, second = stage.shown(), mix_in(bpy.data.images.load(str(worlds / "files/half.exr")))
    bpy.ops.spheredrag.choose_texture(index=1)
    move_sun()
    assert stage.node("TEX_ENVIRONMENT").image == first
    assert second.image == stage.shown()
    assert path_of(second.image).name.startswith("half_edit1")


def procedural_sky():
    link(add("ShaderNodeTexSky").outputs[0], stage.node("BACKGROUND").inputs[0])


def mirror_ball():
    stage.node("TEX_ENVIRONMENT").projection = "MIRROR_BALL"


def no_texture():
    stage.node("TEX_ENVIRONMENT").image = None


def no_world():
    bpy.context.scene.world = None


def distorted():
    link(add("ShaderNodeTexNoise").outputs["Color"], stage.node("TEX_ENVIRONMENT").inputs[0])


def linked():
    world, path = bpy.context.scene.world, bpy.app.tempdir + "library.blend"
    bpy.data.libraries.write(path, {world})
    with bpy.data.libraries.load(path, link=True) as (there, here):
        here.worlds = there.worlds
    bpy.context.scene.world = here.worlds[0]


def from_the_future():
    stage.state().format_version = 2


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (procedural_sky, "procedural sky.*Open an HDRI"),
        (mirror_ball, "mirror ball. Convert"),
        (no_texture, "no environment texture. Open an HDRI"),
        (no_world, "no world. Open an HDRI"),
        (distorted, "Noise Texture node. Mute"),
        (linked, "linked.*Make it local"),
        (from_the_future, "Upgrade the add-on"),
    ],
)
def test_a_world_that_cannot_be_edited_says_why(sky, worlds, build, words):
    build()
    with pytest.raises(RuntimeError, match=words):
        bpy.ops.spheredrag.apply()
    earlier = bpy.context.scene.world
    bpy.ops.spheredrag.open_hdri(filepath=str(worlds / "sky.exr"))
    assert bpy.ops.spheredrag.apply.poll()
    assert earlier is None or earlier.library or earlier.use_fake_user


def test_a_markers_angles_can_be_typed(sky):
    bpy.ops.spheredrag.add_drag(handle=at((255.5, 127.5)), target=at(LEFT))
    marker = stage.state().markers[0]
    marker.target_angles = math.radians(90), math.radians(45)
    assert np.allclose(marker.handle_angles, 0, atol=1e-6)
    assert np.allclose(marker.target, (0, -(0.5**0.5), 0.5**0.5), atol=1e-6)
