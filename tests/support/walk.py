"""A seeded random walk over all operators and settings, among a user's own edits.

It runs in episodes. Each starts from the same small scene and ends by removing all of Perilune's
work, after which only the user's things may be left. It also runs inside the real Blender.
"""

import contextlib
import importlib
import random
import sys
import traceback
import zlib
from pathlib import Path

import bpy
import addon_utils
import numpy as np

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.scene import faults, roles
from support import scenes

EPISODE = 50
MODULE = api.__package__
KINDS = ("objects", "materials", "node_groups", "images", "collections", "scenes")
# Upper bounds that keep a step quick. All other numbers roam over their soft ranges.
CEILINGS = {"count": 300, "density": 20, "frame_start": 12, "frame_end": 12, "start": 2, "end": 2}
CEILINGS |= {"size": 64, "age": 1}
# What these make or change is the user's to keep.
GIFTS = ("bake", "orbit_bake", "import_craters")

_printed = []


def step(seed, index, folder):
    """Take one step, check that all is well, and return what was done."""
    chance = random.Random(f"{seed}/{index}")
    hook, sys.excepthook = sys.excepthook, lambda *error: _printed.append(error[1])
    try:
        if index % EPISODE == 0:
            scenes.reset()
            with _window():
                _start()
        handlers = _handler_count()
        action = chance.choices(list(ACTIONS), list(ACTIONS.values()))[0]
        with _window():
            done = f"{action.__name__}: {action(chance, Path(folder))}"
        with _window():
            bpy.context.view_layer.update()
            if action not in (history, pause, picture):  # Blender records no step for these
                bpy.ops.ed.undo_push(message=action.__name__)
            assert _handler_count() == handlers, f"{done}: a handler leaked"
            _check(done)
            if index % EPISODE == EPISODE - 1:
                _finish()
                _check("removing everything")
    finally:
        sys.excepthook = hook
    return done


def step_in(window, seed, index, folder):
    """A step in a real window, with the Perilune tab open, followed by a redraw."""
    done = window.run(_step_there, seed, index, str(folder))
    window.run(_redraw_there)
    assert "Traceback" not in window.console(), f"{done}: {window.console()[-3000:]}"
    return done


def _step_there(*arguments):
    return importlib.import_module("support.walk").step(*arguments)  # there, it keeps its state


def _redraw_there():
    area, _, space = scenes.viewport()
    space.show_region_ui = True
    sidebar = next(region for region in area.regions if region.type == "UI")
    with contextlib.suppress(AttributeError, TypeError):  # it has no tabs until its first redraw
        sidebar.active_panel_category = "Perilune"
    bpy.ops.wm.redraw_timer(type="DRAW_SWAP", iterations=1)


def _window():
    """Loading a file leaves a timer's context without a window."""
    if bpy.context.window:
        return contextlib.nullcontext()
    return bpy.context.temp_override(window=bpy.context.window_manager.windows[0])


def _check(done):
    printed = ["".join(traceback.format_exception(error)) for error in _printed]
    _printed.clear()
    assert not printed, f"{done}: {printed[0]}"
    assert not faults.messages(), f"{done}: {faults.messages()}"
    for obj in _users_objects():
        assert obj.mode != "OBJECT" or obj["shape"] == _shape(obj), f"{done}: {obj.name} changed"


def _handler_count():
    lists = (getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers))
    lists = [found for found in lists if isinstance(found, list)]
    # One frame handler comes and goes with the viewport's caches.
    frames = bpy.app.handlers.frame_change_post
    return sum(len(found) for found in lists if found is not frames) + max(len(frames), 1)


def _is_users(block):
    return "own" in block and block.name[0] != "."  # our copy of a material inherits the mark


def _users_objects():
    return [obj for obj in bpy.data.objects if "shape" in obj]


def _shape(obj):
    points = np.empty(len(obj.data.vertices) * 3 if obj.type == "MESH" else 0, dtype=np.float32)
    if points.size:
        obj.data.vertices.foreach_get("co", points)
    place = [*obj.scale, *obj.rotation_euler, *([] if obj.animation_data else obj.location)]
    return str(zlib.crc32(points.tobytes() + np.array(place).tobytes()))


def _dress(obj, ignoring=()):
    if obj.type != "MESH":
        return ""
    names = sorted(name for name in obj.data.attributes.keys() if name[0] != ".")
    names = [name for name in names if name != "position"]  # Edit mode gives it to an empty mesh
    slots = [(slot.link, slot.material and slot.material.name) for slot in obj.material_slots]
    modifiers = [name for name in obj.modifiers.keys() if not name.startswith(ignoring)]
    return repr((names, slots, modifiers, obj.constraints.keys()))


def _adopt():
    """Count all that is not Perilune's as the user's own."""
    for kind in KINDS:
        for block in getattr(bpy.data, kind):
            block["own"] = True
    for obj in bpy.data.objects:
        obj["shape"], obj["dress"] = _shape(obj), _dress(obj)


def _start():
    _printed.clear()
    bpy.context.scene.frame_end = 8
    scenes.add("plane", (0.2, 0.2, 0.3), size=6)
    scenes.add("grid", (0.5, 0.5, 0.5), size=4, location=(6, 0, 0))
    scenes.add("ico_sphere", location=(0, 4, 1)).scale = 1, -2, 0.5
    cube = scenes.add("cube", (0.8, 0.2, 0.1), size=1, location=(6, 0, 3))
    cube.keyframe_insert("location", frame=1)
    cube.location = 5, 1, 0
    cube.keyframe_insert("location", frame=6)
    bpy.data.collections.new("Obstacles").objects.link(scenes.add("cylinder", location=(3, -3, 1)))
    bpy.context.scene.collection.children.link(bpy.data.collections["Obstacles"])
    scenes.link("No Faces", bpy.data.meshes.new("No Faces"))
    bpy.ops.object.armature_add(location=(-2, 0, 0))
    scenes.sun((1, 0, 0.4))
    bpy.data.images.new("Picture", 8, 8).use_fake_user = True
    bpy.data.scenes.new("Second").collection.objects.link(cube)
    _adopt()
    bpy.ops.ed.undo_push(message="Start")


def _finish():
    _object_mode()
    for role in ("ORBIT", "CRATERS", "MIRROR"):
        while found := roles.find(role):
            api.get(found[0]).remove()
    api.update()
    bpy.data.orphans_purge(do_recursive=True)
    if any("gifted" in scene for scene in bpy.data.scenes):
        return
    left = [block for kind in KINDS for block in getattr(bpy.data, kind) if not _is_users(block)]
    assert not left, f"left behind: {left}"
    for obj in _users_objects():
        assert _dress(obj) == obj["dress"], f"{obj.name}: {_dress(obj)} was {obj['dress']}"
    assert not any(scene.eevee.use_raytracing for scene in bpy.data.scenes)


def _object_mode():
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")


def _pick(chance, objects=None):
    """Make a random object the active one."""
    _object_mode()
    bpy.context.view_layer.update()
    shown = list(bpy.context.view_layer.objects)
    choices = [obj for obj in objects or () if obj in shown] or shown
    obj = chance.choice(choices) if choices else None
    scenes.select(obj)
    return obj


def _value(chance, prop):
    if prop.type == "BOOLEAN":
        return chance.random() < 0.5
    if prop.type == "ENUM":
        items = prop.enum_items.keys()
        return set(items[:1]) if prop.is_enum_flag else chance.choice(items or [None])
    if prop.type == "POINTER":
        kind = {"Object": "objects", "Image": "images", "Collection": "collections"}
        return chance.choice([None, *getattr(bpy.data, kind[prop.fixed_type.identifier])])
    if prop.type == "STRING":
        return chance.choice(["", "Bone", "nowhere", 'é"]'])
    low = max(prop.soft_min, -10)
    high = max(min(prop.soft_max, CEILINGS.get(prop.identifier, 10)), low)

    def number():
        value = chance.choice([low, high, *(chance.uniform(low, high) for _ in range(4))])
        return round(value) if prop.type == "INT" else value

    return [number() for _ in range(prop.array_length)] if prop.array_length else number()


def _settable(struct):
    return [
        prop
        for prop in struct.properties
        if prop.is_runtime and not prop.is_hidden and prop.type != "COLLECTION"
    ]


def _call(name, chance, folder):
    operator = getattr(bpy.ops.perilune, name)
    if not operator.poll():
        return f"{name} is not available"
    struct = operator.get_rna_type()
    keywords = {
        prop.identifier: _value(chance, prop)
        for prop in _settable(struct)
        if prop.identifier in CEILINGS or chance.random() < 0.2
    }
    keywords = {key: value for key, value in keywords.items() if value is not None}
    if "filepath" in struct.properties:
        suffix = {"playblast": ".png", "export_gltf": ".glb"}.get(name, ".csv")
        keywords["filepath"] = str(folder / f"wälk{suffix}")
    bpy.context.scene.render.resolution_percentage = 4
    api.update()  # or work left over from earlier steps would count as this operator's
    before = scenes.census()
    try:
        outcome = operator(**keywords)
    except RuntimeError as refusal:
        assert "Traceback" not in str(refusal), f"{name}({keywords}): {refusal}"
        assert scenes.census() == before, f"{name}({keywords}) changed the file, yet: {refusal}"
        return f"{name}({keywords}) was refused: {str(refusal).strip()}"
    if name in GIFTS:
        bpy.context.scene["gifted"] = True
    return f"{name}({keywords}) {outcome}"


def main_button(chance, folder):
    obj = _pick(chance, _users_objects())
    return obj and obj.name, _call(chance.choice(["orbit", "mirror", "scatter"]), chance, folder)


def any_button(chance, folder):
    if chance.random() < 0.8:
        _pick(chance, roles.marked(bpy.context.scene))
    names = [name for name in dir(bpy.ops.perilune) if getattr(bpy.ops.perilune, name).poll()]
    return names and _call(chance.choice(names), chance, folder)


def setting(chance, _folder):
    ours = [obj for obj in bpy.data.objects if roles.role_of(obj)]
    if not ours:
        return None
    obj = chance.choice(ours)
    settings = api.get(obj).settings
    prop = chance.choice(_settable(settings.bl_rna))
    value = _value(chance, prop)
    if value is not None or prop.type == "POINTER":
        setattr(settings, prop.identifier, value)
    return obj.name, prop.identifier, value


def history(chance, _folder):
    if chance.random() < 0.7:
        api.update()  # as it would be by the time that a hand reaches Ctrl+Z
    operator = chance.choice([bpy.ops.ed.undo, bpy.ops.ed.undo, bpy.ops.ed.redo])
    done = operator.poll() and (operator.idname(), operator())
    if "own" not in bpy.data.scenes[0]:  # in a window, one more step leads to the empty file
        bpy.ops.ed.redo()
    return done


def delete(chance, _folder):
    obj = _pick(chance)
    return obj and (obj.name, bpy.ops.object.delete())


def duplicate(chance, _folder):
    obj = _pick(chance)
    return obj and (obj.name, bpy.ops.object.duplicate(linked=chance.random() < 0.3))


def rename(chance, _folder):
    if obj := _pick(chance):
        obj.name = chance.choice(["Луна", 'a"]+1', "=SUM(A1)", "Cube", "x" * 70])
    return obj and obj.name


def move(chance, _folder):
    obj = _pick(chance, _users_objects())
    if obj and "shape" in obj:
        obj.rotation_euler.x += chance.uniform(-1, 1)
        obj.scale.x = chance.choice([1, -1, 3, 0.01, 0])
        obj["shape"] = _shape(obj)
    return obj and (obj.name, obj.scale.x)


def command_on_all(chance, _folder):
    if not _pick(chance, _users_objects()):
        return None
    bpy.ops.object.select_all(action="SELECT")
    name = chance.choice(["transform_apply", "origin_set", "parent_set", "parent_clear", "convert"])
    operator = getattr(bpy.ops.object, name)
    with contextlib.suppress(RuntimeError):  # Blender refuses some, as on a shared mesh
        operator()
    for obj in _users_objects():
        obj["shape"] = _shape(obj)
    if name == "convert":  # it makes carving and empty material slots the user's own
        bpy.context.scene["gifted"] = True
    return name


def change_collection(chance, _folder):
    if not (obj := _pick(chance)):
        return None
    scene = bpy.context.scene
    target = chance.choice([scene.collection, *scene.collection.children])
    for home in {scene.collection, *scene.collection.children} & set(obj.users_collection):
        home.objects.unlink(obj)
    target.objects.link(obj)
    return obj.name, target.name


def change_look(chance, _folder):
    obj = _pick(chance, [obj for obj in _users_objects() if obj.type == "MESH"])
    if not (obj and "shape" in obj and obj.type == "MESH"):
        return None
    kind = chance.choice(["SUBSURF", "SOLIDIFY", "ARRAY", "WAVE", "slot", "material", "no slot"])
    materials = [material for material in bpy.data.materials if _is_users(material)]
    if kind.isupper() and len(obj.modifiers) < 3:
        obj.modifiers.new(kind, kind)
    elif kind == "slot":
        bpy.ops.object.material_slot_add()
    elif kind == "material" and materials:
        obj.active_material = chance.choice(materials)
    elif kind == "no slot" and obj.material_slots:
        bpy.ops.object.material_slot_remove()
    for sharer in _users_objects():
        if sharer.data == obj.data:
            sharer["dress"] = _dress(sharer, ignoring="Perilune")
    return obj.name, kind


def edit_mesh(chance, _folder):
    obj = _pick(chance, [obj for obj in _users_objects() if obj.type == "MESH"])
    if not (obj and "shape" in obj and obj.type == "MESH" and len(obj.data.vertices)):
        return None
    obj.data.vertices[chance.randrange(len(obj.data.vertices))].co.z += 0.3
    for sharer in _users_objects():
        if sharer.data == obj.data:
            sharer["shape"] = _shape(sharer)
    return obj.name


def change_mode(chance, _folder):
    obj = _pick(chance)
    modes = {"MESH": ["EDIT", "EDIT", "SCULPT"], "ARMATURE": ["POSE", "EDIT"]}.get(obj and obj.type)
    if not (modes and obj.visible_get()):
        return None
    bpy.ops.object.mode_set(mode=chance.choice(modes))
    return obj.name, obj.mode


def change_scene(chance, _folder):
    _object_mode()
    bpy.context.window.scene = chance.choice([bpy.data.scenes["Scene"], *bpy.data.scenes])
    return bpy.context.window.scene.name


def change_frame(chance, _folder):
    bpy.context.scene.frame_set(chance.randrange(10))
    return bpy.context.scene.frame_current


def pause(_chance, _folder):
    api.update()
    assert not (changed := scenes.changed_by(api.update)), f"never settles: {changed}"


def picture(_chance, _folder):
    camera = bpy.context.scene.camera
    if not camera or camera.type != "CAMERA":
        return None
    bpy.context.view_layer.update()
    if not camera.matrix_world.determinant():  # as under a flattened parent, which is refused
        return None
    assert np.isfinite(api.capture(size=(48, 32))).all()
    return camera.name


def reopen(_chance, folder):
    path = str(folder / "wälk.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)


def switch_off_and_on(_chance, _folder):
    addon_utils.disable(MODULE, default_set=True)
    assert not hasattr(bpy.types.Object, "perilune_role")
    addon_utils.enable(MODULE, default_set=True)


ACTIONS = {
    main_button: 14,
    any_button: 12,
    setting: 25,
    history: 10,
    delete: 3,
    duplicate: 4,
    rename: 2,
    move: 4,
    command_on_all: 4,
    change_collection: 2,
    change_look: 4,
    edit_mesh: 2,
    change_mode: 4,
    change_scene: 2,
    change_frame: 3,
    pause: 10,
    picture: 7,
    reopen: 2,
    switch_off_and_on: 1,
}
