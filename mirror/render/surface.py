"""The alpha and the normal of a material's surface, as sockets, however its shaders are mixed."""

from typing import Any, NamedTuple

from bpy.types import NodeTree

from ...common.blender import curves, scratch
from ...common.nodes import owned, shader_trees
from ...common.nodes.graph import Graph, Value


class Surface(NamedTuple):
    alpha: Value
    # Multiplied by the alpha, so that a shader counts for as much as shows of it.
    normal: Value


class Reader:
    """Adds the nodes to a copy of a material. The groups in it are copied as they are needed."""

    def __init__(self, *, is_displaced: bool) -> None:
        self._is_displaced = is_displaced
        self._copies: dict[NodeTree, NodeTree] = {}
        self._known: dict[Any, Surface] = {}

    def read(self, socket: Any) -> Surface:
        """Of the shader that feeds this input."""
        graph, link = Graph(socket.id_data), shader_trees.link_into(socket)
        if not link or link.from_socket.type != "SHADER":
            return self._of_shader(graph, None)
        if link.from_socket not in self._known:
            self._known[link.from_socket] = self._of_output(graph, link.from_socket)
        return self._known[link.from_socket]

    def _of_output(self, graph: Graph, output: Any) -> Surface:
        node = output.node
        shaders = _shader_sockets(node.inputs)
        if node.mute or node.type == "REROUTE":
            return self.read(shaders[0]) if shaders else self._of_shader(graph, None)
        if node.type == "MIX_SHADER":
            share = graph.node("Clamp", _value(graph, node.inputs[0]))
            pairs = zip(*map(self.read, shaders), strict=True)
            return Surface(*(graph.choose(share, second, first) for first, second in pairs))
        if node.type == "ADD_SHADER":
            first, second = map(self.read, shaders)
            alpha = (first.alpha + second.alpha - 1).at_least(0)
            return Surface(alpha, (first.normal + second.normal).unit() * alpha)
        if node.type == "GROUP" and node.node_tree:
            self._enter(graph, node)
        elif node.type != "GROUP_INPUT":
            return self._of_shader(graph, node)
        return Surface(*(Value(graph, it) for it in _beside(node.outputs, output)))

    def _of_shader(self, graph: Graph, node: Any) -> Surface:
        alpha = normal = None
        if node and (socket := shader_trees.input_of(node, "Alpha")):
            alpha = graph.node("Clamp", _value(graph, socket))
        if node and (socket := shader_trees.input_of(node, "Normal")):
            normal = graph.source_of(socket)
        is_clear = bool(node) and node.type in shader_trees.SEE_THROUGH
        alpha = alpha or graph.node("Clamp", float(not is_clear))
        # Smooth shading would bend a slab's reflection, but displacement shows only in it.
        plain = "Normal" if self._is_displaced else "True Normal"
        return Surface(alpha, (normal or graph.node("NewGeometry")[plain]) * alpha)

    def _enter(self, graph: Graph, node: Any) -> None:
        """Give a group node a copy of its group, with an alpha and a normal beside each shader."""
        group = node.node_tree
        if group in self._copies.values():
            return
        if group not in self._copies:
            self._copies[group] = self._extended(group)
        node.node_tree = self._copies[group]
        self._feed(graph, node.inputs)

    def _extended(self, group: Any) -> NodeTree:
        copy = group.copy()
        copy.name = f".{group.name.lstrip('.')}"
        copy.asset_clear()
        owned.claim(copy, "Group")
        items = [it for it in copy.interface.items_tree if it.item_type == "SOCKET"]
        for item in [it for it in items if it.socket_type == "NodeSocketShader"]:
            for name, kind in zip(_names(item), ("Float", "Vector"), strict=True):
                copy.interface.new_socket(name, in_out=item.in_out, socket_type=f"NodeSocket{kind}")
        for end in [node for node in copy.nodes if node.type == "GROUP_OUTPUT"]:
            self._feed(Graph(copy), end.inputs)
        return copy

    def _feed(self, graph: Graph, inputs: Any) -> None:
        for socket in _shader_sockets(inputs):
            for target, value in zip(_beside(inputs, socket), self.read(socket), strict=True):
                graph.feed(target, value)


def may_be_clear(material: Any) -> bool:
    """Whether any of it lets light through. EEVEE pays for a Transparent BSDF even at no weight."""
    shaders = shader_trees.shaders_of(material)
    alphas = filter(None, (shader_trees.input_of(node, "Alpha") for node in shaders))
    return any(node.type in shader_trees.SEE_THROUGH for node in shaders) or any(
        socket.is_linked or socket.default_value < 1 or socket.id_data.animation_data
        for socket in alphas
    )


def is_bumpy(material: Any) -> bool:
    normals = (shader_trees.input_of(node, "Normal") for node in shader_trees.shaders_of(material))
    return any(socket and socket.is_linked for socket in normals)


def _value(graph: Graph, socket: Any) -> Value | float:
    """What an input gets. If it is animated, its curves move to a node that can feed others too."""
    path, tree = socket.path_from_id("default_value"), graph.tree
    source = graph.source_of(socket)
    if source or not any(it.data_path == path for it in _own_curves(tree)):
        return source or socket.default_value
    value = graph.node("Value")
    graph.feed(socket, value)
    if action := tree.animation_data.action:
        tree.animation_data.action = action.copy()
        owned.claim(tree.animation_data.action, "Action")
    with scratch.writing_drivers():
        for curve in _own_curves(tree):
            if curve.data_path == path:
                curve.data_path = value.socket.path_from_id("default_value")
    return value


def _own_curves(tree: NodeTree) -> list[Any]:
    return [*curves.of_action(tree), *curves.drivers(tree)]


def _shader_sockets(sockets: Any) -> list[Any]:
    return [socket for socket in sockets if socket.type == "SHADER"]


def _names(socket: Any) -> tuple[str, str]:
    return f"Alpha of {socket.identifier}", f"Normal of {socket.identifier}"


def _beside(sockets: Any, shader: Any) -> list[Any]:
    named = {socket.name: socket for socket in sockets}
    return [named[name] for name in _names(shader)]
