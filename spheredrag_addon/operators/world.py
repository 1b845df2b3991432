# mypy: disable-error-code="valid-type"
"""Open an HDRI, and choose between a world's textures."""

from itertools import pairwise
from pathlib import Path

import bpy
from bpy.props import IntProperty, StringProperty

from ...core.spheredrag.errors import SphereDragError
from ..world import textures
from ..world.state import state_of
from .base import Result, WhenIdle, reporting


class SPHEREDRAG_OT_open_hdri(WhenIdle):
    """Light the scene with an HDRI, in a new world. The present world is kept in the file"""

    bl_idname = "spheredrag.open_hdri"
    bl_label = "Open HDRI"
    bl_options = {"UNDO"}

    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(
        default="*.exr;*.hdr;*.png;*.jpg;*.jpeg;*.tif;*.tiff;*.webp", options={"HIDDEN"}
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> Result:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    @reporting
    def execute(self, context: bpy.types.Context) -> Result:
        path = Path(bpy.path.abspath(self.filepath))
        if not path.is_file():
            raise SphereDragError(f"{path} is not a file. Choose a panorama.")
        image = bpy.data.images.load(str(path), check_existing=True)
        if context.scene.world and not context.scene.world.library:
            context.scene.world.use_fake_user = True
        context.scene.world = _world_of(image, path.stem)
        return {"FINISHED"}


class SPHEREDRAG_OT_choose_texture(WhenIdle):
    """Edit this one of the world's environment textures"""

    bl_idname = "spheredrag.choose_texture"
    bl_label = "Choose Texture"
    bl_options = {"UNDO", "INTERNAL"}

    index: IntProperty(min=0)

    def execute(self, context: bpy.types.Context) -> Result:
        world = context.scene.world
        state_of(world).chosen = textures.original_of(world, textures.images(world)[self.index])
        return {"FINISHED"}


def _world_of(image: bpy.types.Image, name: str) -> bpy.types.World:
    world = bpy.data.worlds.new(name)
    if bpy.app.version < (5, 0):
        world.use_nodes = True
    nodes, links = world.node_tree.nodes, world.node_tree.links
    nodes.clear()
    kinds = ("TexCoord", "Mapping", "TexEnvironment", "Background", "OutputWorld")
    chain = [nodes.new(f"ShaderNode{kind}") for kind in kinds]
    for node, x in zip(chain, (-700, -500, -300, 0, 200), strict=True):
        node.location = x, 300
    for source, sink in pairwise(chain):
        links.new(source.outputs[0], sink.inputs[0])
    chain[2].image = image
    return world


CLASSES = (SPHEREDRAG_OT_open_hdri, SPHEREDRAG_OT_choose_texture)
