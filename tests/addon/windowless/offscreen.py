"""The window tests have only one version of Blender. This draws in any that has a GPU context."""

import bpy
import gpu
import numpy as np
from in_blender import stage


def test_a_picture_and_a_tint_are_drawn_on_the_globe():
    if hasattr(gpu, "init"):
        gpu.init()
    else:  # Older versions make a context only to render.
        stage.add_camera((1, 0, 0), 50)
        render = bpy.context.scene.render
        render.engine, render.resolution_percentage = "BLENDER_WORKBENCH", 1
        bpy.ops.render.render()
    layers, projections = stage.addon("viewport.layers"), stage.addon("viewport.projection")
    mapping = stage.addon("world.mapping").Mapping()
    globe = projections.Projection(projections._scaling(32, 32, 30, 30), np.eye(3), True, mapping)
    red = layers.Raster(np.full((8, 16), 1.5, np.float32))  # The packed form of (0.5, 0, 0).
    stack = [layers.Layer(red), layers.Layer(tint=(0, 0, 1, 0.25))]
    with gpu.types.GPUOffScreen(64, 64).bind():
        framebuffer = gpu.state.active_framebuffer_get()
        framebuffer.clear(color=(0, 0, 0, 0))
        layers.draw(stack, globe, 1, stage.addon("viewport.look").neutral())
        middle, corner = (
            framebuffer.read_color(at, at, 1, 1, 4, 0, "FLOAT")[0][0] for at in (32, 0)
        )
    assert np.allclose(list(middle), (0.75 * 0.45, 0, 0.25, 1), atol=0.02)
    assert not any(corner)
    layers.free()
