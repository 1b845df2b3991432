"""Draw pictures and tinted areas on the sphere, with the shader in `layer.glsl`."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...core.spheredrag.geometry.sphere import Array, Direction
from . import look
from .projection import Projection, ui_scale

Box = tuple[float, float, float, float]
Color = tuple[float, float, float, float]

WHOLE: Box = (0, 0, 1, 1)
_LAYER = """
struct Layer {
  mat4 to_plane; mat4 to_world; mat4 to_picture; mat4 backward;
  vec4 picture_box; vec4 matte_box; vec4 reach; vec4 tint; vec4 switches;
};
"""
# At the far plane, so that the scene's objects stand in front.
_VERTEX = "void main() { clip = corner; gl_Position = vec4(corner, 0.9999999, 1.0); }"


@dataclass(frozen=True, eq=False)
class Raster:
    """Values on a rectangle of the panorama. Their texture is cached by their identity."""

    values: Array
    box: Box = WHOLE


EVERYWHERE = Raster(np.ones((1, 1), np.float32))
NOWHERE = Raster(np.zeros((1, 1), np.float32), (0, 0, 0, 0))


@dataclass(frozen=True, eq=False)
class Layer:
    picture: Raster = NOWHERE
    """Packed colours, or with a tint, brush strokes."""
    matte: Raster = EVERYWHERE
    tint: Color | None = None
    backward: Array = field(default_factory=lambda: np.eye(3))
    """From where content is drawn to where it comes from."""
    reach: tuple[Direction, float] = ((0, 0, 1), 0)
    """The centre and radius within which a stretch fades out."""


_textures: dict[int, tuple[Array, gpu.types.GPUTexture]] = {}


def draw(layers: list[Layer], projection: Projection, exposure: float, table: Array) -> None:
    width, height = gpu.state.viewport_get()[2:]
    clip_to_pixel = np.array([[width, 0, width], [0, height, height], [0, 0, 2]]) / 2
    view = [
        _matrix(projection.to_plane @ clip_to_pixel),
        _matrix(projection.to_world),
        _matrix(projection.mapping.matrix, projection.mapping.offset),
    ]
    switches = projection.is_globe, exposure, ui_scale(), 0
    used = {id(table)}
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("NONE" if projection.is_globe else "LESS_EQUAL")
    for layer in layers:
        shader, batch = _program(is_picture=layer.tint is None)
        boxes = layer.picture.box, layer.matte.box
        vectors = (*boxes, (*layer.reach[0], layer.reach[1]), layer.tint or (0, 0, 0, 0), switches)
        block = np.concatenate([*view, _matrix(layer.backward), vectors], dtype=np.float32)
        uniforms = gpu.types.GPUUniformBuf(block.tobytes())
        shader.bind()
        shader.uniform_block("layer", uniforms)
        arrays = {"picture": layer.picture.values, "matte": layer.matte.values}
        if layer.tint is None:
            arrays["look"] = table
        for name, values in arrays.items():
            shader.uniform_sampler(name, _texture(values))
            used.add(id(values))
        batch.draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")
    _evict(used)


def free() -> None:
    _textures.clear()
    _program.cache_clear()


def _texture(values: Array) -> gpu.types.GPUTexture:
    entry = _textures.pop(id(values), None)
    if entry is None:
        floats = values if values.dtype == np.float32 else values.astype(np.float32) / 255
        data = gpu.types.Buffer("FLOAT", floats.size, np.ascontiguousarray(floats).reshape(-1))
        kind = "R32F" if values.ndim == 2 else "RGBA32F"
        entry = values, gpu.types.GPUTexture(values.shape[1::-1], format=kind, data=data)
    _textures[id(values)] = entry
    return entry[1]


def _evict(used: set[int]) -> None:
    """A few of the latest stay, which another viewport may be showing."""
    for key in [key for key in _textures if key not in used][:-3]:
        del _textures[key]


def _matrix(linear: Array, offset: Array | int = 0) -> Array:
    """As a mat4's columns."""
    columns = np.eye(4)
    columns[:3, :3], columns[3, :3] = linear.T, offset
    return columns


@cache
def _program(is_picture: bool) -> tuple[Any, Any]:
    interface = gpu.types.GPUStageInterfaceInfo("spheredrag_layer")
    interface.smooth("VEC2", "clip")
    info = gpu.types.GPUShaderCreateInfo()
    info.define("LOOK_SIZE", str(look.SIZE))
    info.define("LOOK_DARKEST", f"({look.DARKEST:.1f})")
    info.define("LOOK_BRIGHTEST", f"({look.BRIGHTEST:.1f})")
    info.typedef_source(_LAYER)
    info.uniform_buf(0, "Layer", "layer")
    if is_picture:
        info.define("IS_PICTURE", "1")
        info.sampler(2, "FLOAT_2D", "look")
    for slot, name in enumerate(("picture", "matte")):
        info.sampler(slot, "FLOAT_2D", name)
    info.vertex_in(0, "VEC2", "corner")
    info.vertex_out(interface)
    info.fragment_out(0, "VEC4", "result")
    info.vertex_source(_VERTEX)
    info.fragment_source(Path(__file__).with_name("layer.glsl").read_text())
    shader = gpu.shader.create_from_info(info)
    return shader, batch_for_shader(shader, "TRIS", {"corner": [(-1, -1), (3, -1), (-1, 3)]})
