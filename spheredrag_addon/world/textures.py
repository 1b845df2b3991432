"""Find a world's environment textures, or say why it cannot be edited."""

from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Euler, Matrix, Vector

from ...core.spheredrag.errors import SphereDragError
from ...core.spheredrag.geometry.sphere import Array
from .mapping import Mapping
from .sockets import Socket
from .state import FORMAT_VERSION, state_of

_FACING = {"Generated": 1, "Object": 1, "Position": 1, "Normal": -1, "Incoming": -1}


class NoHdri(SphereDragError):
    """Opening an HDRI is the remedy."""


@dataclass(frozen=True, eq=False)
class Texture:
    """An image that lights the world. Undo invalidates it, so find it anew for each use."""

    image: bpy.types.Image
    nodes: tuple[bpy.types.Node, ...]
    mapping: Mapping
    strength: float


def edited(world: bpy.types.World | None) -> Texture:
    """The texture that the artist is editing."""
    if world is None:
        raise NoHdri("The scene has no world. Open an HDRI.")
    if world.library or world.override_library:
        raise SphereDragError("The world is linked from another file. Make it local to edit it.")
    state = state_of(world)
    if state.format_version > FORMAT_VERSION:
        raise SphereDragError("A newer SphereDrag edited this world. Upgrade the add-on.")
    reached = upstream(world)
    if not (candidates := _images(reached)):
        raise NoHdri(_why_none({output.node.type for output in reached}))
    chosen = (image for image in candidates if original_of(world, image) == state.chosen)
    return _texture(next(chosen, candidates[0]), reached)


def images(world: bpy.types.World) -> list[bpy.types.Image]:
    return _images(upstream(world))


def original_of(world: bpy.types.World, image: bpy.types.Image) -> bpy.types.Image:
    steps = state_of(world).steps
    return next((step.original for step in steps if step.image == image and step.original), image)


def upstream(world: bpy.types.World) -> dict[Socket, float]:
    """Every output that the world's surface draws on, with its Background's strength."""
    has_nodes = world.node_tree and (bpy.app.version >= (5, 0) or world.use_nodes)
    exits = [world.node_tree.get_output_node(t) for t in ("CYCLES", "EEVEE")] if has_nodes else []
    pending = [(Socket(node.inputs["Surface"]), 1.0) for node in exits if node]
    reached: dict[Socket, float] = {}
    while pending:
        socket, strength = pending.pop(0)
        output = socket.origin()
        if output.socket.is_output and output not in reached:
            if output.node.type == "BACKGROUND":
                value = output.input("Strength").constant()
                strength = 1.0 if value is None else float(value[0])
            reached[output] = strength
            pending += [(socket, strength) for socket in output.inputs()]
    return reached


def _images(reached: dict[Socket, float]) -> list[bpy.types.Image]:
    nodes = (output.node for output in reached if output.node.type == "TEX_ENVIRONMENT")
    return list(dict.fromkeys(node.image for node in nodes if node.image))


def _why_none(node_types: set[str]) -> str:
    if "TEX_SKY" in node_types:
        return "The world is a procedural sky, which has no pixels to drag. Open an HDRI."
    if "TEX_IMAGE" in node_types:
        return "The world uses an Image Texture. Open the HDRI as an Environment Texture."
    return "The world has no environment texture. Open an HDRI."


def _texture(image: bpy.types.Image, reached: dict[Socket, float]) -> Texture:
    outputs = [o for o in reached if o.node.type == "TEX_ENVIRONMENT" and o.node.image == image]
    node = outputs[0].node
    if node.projection != "EQUIRECTANGULAR":
        raise SphereDragError(
            "The texture is a mirror ball. Convert it to an equirectangular panorama to edit it."
        )
    if image.source not in ("FILE", "GENERATED"):
        raise SphereDragError("The texture is a movie, a sequence or tiles. Use a single image.")
    if any(output.node.id_data.library for output in outputs):
        raise SphereDragError("The texture is in a linked node group. Make it local to edit it.")
    own = node.texture_mapping
    location, scale = np.array(own.translation), np.array(own.scale)
    mapping = _mapping(outputs[0].input("Vector")).then(
        Mapping.of_node(own.vector_type, location, _rotation(np.array(own.rotation)), scale)
    )
    if not mapping.is_reversible:
        raise SphereDragError(
            "The Mapping hides part of the picture. Keep its Location under 1 and its Scale off 0."
        )
    return Texture(image, tuple(o.node for o in outputs), mapping, reached[outputs[0]])


def _mapping(vector: Socket) -> Mapping:
    output = vector.origin()
    node = output.node
    if not output.socket.is_output:
        if node.type == "TEX_ENVIRONMENT":
            return Mapping()
        raise SphereDragError(
            f"The {node.name} node has no coordinates. Link Texture Coordinate's Generated to it."
        )
    if node.type in ("TEX_COORD", "NEW_GEOMETRY") and output.socket.name in _FACING:
        if getattr(node, "object", None) is None or output.socket.name != "Object":
            return Mapping(np.eye(3) * _FACING[output.socket.name])
    elif node.type == "MAPPING":
        location, angles, scale = (_constant(output, index) for index in (1, 2, 3))
        step = Mapping.of_node(node.vector_type, location, _rotation(angles), scale)
        return _mapping(output.input(0)).then(step)
    elif node.type == "VECTOR_ROTATE":
        return _mapping(output.input(0)).then(_vector_rotation(output))
    raise _cannot_follow(node)


def _vector_rotation(output: Socket) -> Mapping:
    centre, axis, angle, angles = (_constant(output, index) for index in (1, 2, 3, 4))
    kind = output.node.rotation_type
    about = Vector(axis) if kind == "AXIS_ANGLE" else kind[0]
    turn = (
        _rotation(angles) if kind == "EULER_XYZ" else np.array(Matrix.Rotation(angle[0], 3, about))
    )
    turn = turn.T if output.node.invert else turn
    return Mapping(turn, centre - turn @ centre)


def _rotation(angles: Array) -> Array:
    return np.array(Euler(angles).to_matrix())


def _constant(output: Socket, index: int) -> Array:
    if (value := output.input(index).constant()) is None:
        raise _cannot_follow(output.input(index).origin().node)
    return value


def _cannot_follow(node: bpy.types.Node) -> SphereDragError:
    return SphereDragError(
        f"SphereDrag cannot follow the texture's coordinates through the {node.name} node. "
        "Mute that node while you edit."
    )
