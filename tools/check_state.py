"""Fails on run-time state in a module global, where load, undo and disable would not drop it.

Such state belongs in a `state.Slot` or `@state.cached` (common/blender/state.py).
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
NOT_SHIPPED = {"tests", "benchmarks", "examples", "tools", "build"}
# The owner's own table, and what is filled by `register` and emptied by `unregister`.
ALLOWED = {
    "__init__.py": {"_undo", "glTF2ExportUserExtension"},
    "common/blender/changes.py": {"on_new_dirty_set"},
    "common/blender/jobs.py": {"on_request", "on_finish"},
    "common/blender/state.py": {"_values"},
    "common/gpu/gpu_context.py": {"ensure"},  # the GPU is started once in a process
    "common/gpu/passes.py": {"PASSES"},
}
# A context variable is reset by the block that sets it, a signal holds only its receivers, and
# `on_update` gives a plain function.
HOLDERS = {"Slot", "cached", "ContextVar", "Signal", "on_update"}
CONTAINERS = {"dict", "list", "set", "deque", "Counter", "WeakSet", "OrderedDict", "ExitStack"}
MUTATORS = {"add", "append", "clear", "discard", "extend", "insert", "pop", "popitem", "remove"}
MUTATORS |= {"setdefault", "update"}


def last_name(node: ast.expr) -> str:
    """`Slot` for `state.Slot[int](...)`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return getattr(node, "attr", None) or getattr(node, "id", "")


def is_empty_container(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return last_name(node) == "defaultdict" or (last_name(node) in CONTAINERS and not node.args)
    return ast.unparse(node) in {"[]", "{}"}


def assignments(module: ast.Module) -> Iterator[tuple[ast.Name, ast.expr]]:
    for statement in module.body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            for target in getattr(statement, "targets", None) or [statement.target]:
                for name in getattr(target, "elts", [target]):
                    if isinstance(name, ast.Name):
                        yield name, statement.value


def changed_by(node: ast.AST) -> ast.expr | None:
    """The object that a piece of code changes in place, if any."""
    if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
        return node.value
    if isinstance(node, ast.Call) and getattr(node.func, "attr", None) in MUTATORS:
        return node.func.value
    return None


def offences(source: str) -> Iterator[tuple[int, str]]:
    """The line and the name of each global that holds state."""
    module = ast.parse(source)
    constants = set()
    for name, value in assignments(module):
        if isinstance(value, ast.Call) and last_name(value) in HOLDERS:
            continue
        constants.add(name.id)
        # Constants and type aliases start with a capital.
        if re.match("_?[a-z]", name.id) or is_empty_container(value):
            yield name.lineno, name.id
    for function in (node for node in ast.walk(module) if isinstance(node, ast.FunctionDef)):
        is_cached = {"cache", "lru_cache"} & set(map(last_name, function.decorator_list))
        if is_cached and re.search(r"\b(GPU[A-Z]|gpu\.|gpu_data\.)", ast.unparse(function)):
            yield function.lineno, function.name
        for node in ast.walk(function):
            if isinstance(node, ast.Global):
                yield from ((node.lineno, name) for name in node.names)
            elif (name := getattr(changed_by(node), "id", None)) in constants:
                yield node.lineno, name


def check_itself() -> None:
    for source in (
        "_seen = Tracker()",
        "SEEN: dict[int, str] = {}",
        "SEEN = {0}\ndef f(): SEEN.add(1)",
        "COUNTS = Counts()\ndef f(): COUNTS.draws += 1",
        "LAST = 0\ndef f(): global LAST",
        "@cache\ndef f() -> GPUTexture: ...",
    ):
        assert any(offences(source)), f"not noticed: {source}"


if __name__ == "__main__":
    check_itself()
    files = (path.relative_to(REPOSITORY) for path in sorted(REPOSITORY.rglob("*.py")))
    messages = [
        f"{path}:{line}: {name} is a mutable global. Use a state.Slot or @state.cached"
        for path in files
        if path.parts[0] not in NOT_SHIPPED and not path.parts[0].startswith(".")
        for line, name in offences((REPOSITORY / path).read_text(encoding="utf-8"))
        if name not in ALLOWED.get(path.as_posix(), ())
    ]
    print("\n".join(messages) or "No run-time state outside its owner")
    sys.exit(bool(messages))
