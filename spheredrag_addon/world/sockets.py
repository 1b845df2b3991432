"""Follow links upstream, through reroutes, muted nodes and node groups."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...core.spheredrag.geometry.sphere import Array

_MATH: dict[str, Callable[[float, float], float]] = {
    "ADD": operator.add,
    "SUBTRACT": operator.sub,
    "MULTIPLY": operator.mul,
    "DIVIDE": lambda a, b: a / b if b else 0.0,
    "RADIANS": lambda a, _: math.radians(a),
}


@dataclass(frozen=True)
class Socket:
    """A socket, and the group nodes through which it was reached."""

    socket: bpy.types.NodeSocket
    groups: tuple[bpy.types.Node, ...] = ()

    @property
    def node(self) -> bpy.types.Node:
        return self.socket.node

    def input(self, key: str | int) -> "Socket":
        """An input of the same node."""
        return Socket(self.node.inputs[key], self.groups)

    def inputs(self) -> list["Socket"]:
        return [Socket(socket, self.groups) for socket in self.node.inputs if socket.is_linked]

    def origin(self) -> "Socket":
        """The output that feeds this input, or the unlinked input whose value it gets."""
        links = self.socket.links if self.socket.is_linked else ()
        if not links or links[0].is_muted or not links[0].is_valid:
            return self
        output, node = links[0].from_socket, links[0].from_node
        if node.mute or node.type == "REROUTE":
            passed = [link.from_socket for link in node.internal_links if link.to_socket == output]
            passed = passed if node.mute else node.inputs
            return Socket(passed[0], self.groups).origin() if passed else self
        if node.type == "GROUP" and node.node_tree:
            exits = [n for n in node.node_tree.nodes if n.type == "GROUP_OUTPUT"]
            inner = next((n for n in exits if n.is_active_output), None)
            return _twin(output, inner, (*self.groups, node)) if inner else self
        if node.type == "GROUP_INPUT" and self.groups:
            return _twin(output, self.groups[-1], self.groups[:-1])
        return Socket(output, self.groups)

    def constant(self) -> Array | None:
        """This input's value as three numbers, unless it takes a shader to compute."""
        origin = self.origin()
        node = origin.node
        if not origin.socket.is_output or node.type == "VALUE":
            return _three(origin.socket.default_value)
        if node.type not in ("COMBXYZ", "MATH"):
            return None
        values = [origin.input(index).constant() for index in range(3)]
        numbers = [float(value.mean()) for value in values if value is not None]
        if len(numbers) < 3 or (node.type == "MATH" and node.operation not in _MATH):
            return None
        return _three(_MATH[node.operation](*numbers[:2]) if node.type == "MATH" else numbers)


def _twin(socket: Any, node: bpy.types.Node, groups: tuple[bpy.types.Node, ...]) -> Socket:
    """Cross a group's border."""
    twin = next(other for other in node.inputs if other.identifier == socket.identifier)
    return Socket(twin, groups).origin()


def _three(value: Any) -> Array:
    return np.resize(np.array(value, float), 3)
