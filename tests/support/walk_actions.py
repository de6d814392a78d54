"""What a user may do in one step of a random walk, and how often."""

import contextlib

import bpy
import numpy as np

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.common.blender import roles
from support import extension, scenes, walk_scene

# Upper bounds that keep a step quick. All other numbers roam over their soft ranges.
CEILINGS = {"count": 300, "density": 20, "frame_start": 12, "frame_end": 12, "start": 2, "end": 2}
CEILINGS |= {"size": 64, "age": 1, "viewport_faces": 3000, "max_faces": 3000}
CEILINGS |= {"max_rocks": 100, "viewport_rocks": 100}
# What these make or change is the user's to keep.
GIFTS = ("bake", "orbit_bake", "import_craters")


def _pick(chance, objects=None):
    """Make a random object the active one."""
    walk_scene.object_mode()
    bpy.context.view_layer.update()
    shown = list(bpy.context.view_layer.objects)
    choices = [obj for obj in objects or () if obj in shown] or shown
    obj = chance.choice(choices) if choices else None
    scenes.select(obj)
    return obj


def _pick_mesh(chance):
    """One of the user's meshes, or None if the view layer shows none."""
    obj = _pick(chance, [obj for obj in walk_scene.users_objects() if obj.type == "MESH"])
    return obj if obj and "shape" in obj and obj.type == "MESH" else None


def _sharers(obj):
    return [other for other in walk_scene.users_objects() if other.data == obj.data]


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
    _keep_budgets_small()
    if name in GIFTS:
        bpy.context.scene["gifted"] = True
    return f"{name}({keywords}) {outcome}"


def main_button(chance, folder):
    obj = _pick(chance, walk_scene.users_objects())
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


def relief_button(chance, folder):
    """These change more than other settings do, and would seldom be picked among them."""
    made = not roles.find("CRATERS") and _pick_mesh(chance) and _call("scatter", chance, folder)
    if not (sets := roles.find("CRATERS")):
        return made
    obj = chance.choice(sets)
    settings = api.get(obj).settings
    name = chance.choice(["relief", "relief", "carve_above", "render_in_viewport", "dicing"])
    value = _value(chance, settings.bl_rna.properties[name])
    setattr(settings, name, value)
    return made, obj.name, name, value


def _keep_budgets_small():
    for obj in roles.find("CRATERS"):
        settings = obj.perilune_craters
        for name in ("viewport_faces", "max_faces", "max_rocks", "viewport_rocks"):
            if getattr(settings, name) > CEILINGS[name]:
                setattr(settings, name, CEILINGS[name])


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
    obj = _pick(chance, walk_scene.users_objects())
    if obj and "shape" in obj:
        obj.rotation_euler.x += chance.uniform(-1, 1)
        obj.scale.x = chance.choice([1, -1, 3, 0.01, 0])
        obj["shape"] = walk_scene.shape(obj)
    return obj and (obj.name, obj.scale.x)


def command_on_all(chance, _folder):
    if not _pick(chance, walk_scene.users_objects()):
        return None
    bpy.ops.object.select_all(action="SELECT")
    assert not any(roles.role_of(obj) == "CRATERS" for obj in bpy.context.selected_objects)
    name = chance.choice(["transform_apply", "origin_set", "parent_set", "parent_clear", "convert"])
    operator = getattr(bpy.ops.object, name)
    with contextlib.suppress(RuntimeError):  # Blender refuses some, as on a shared mesh
        operator()
    for obj in walk_scene.users_objects():
        obj["shape"] = walk_scene.shape(obj)
    if name == "convert":  # it makes relief and empty material slots the user's own
        bpy.context.scene["gifted"] = True
    return name


def join(chance, _folder):
    source, target = _pick_mesh(chance), _pick_mesh(chance)
    if not (source and target) or source == target:
        return None
    names = source.name, target.name
    scenes.select(target, source)
    bpy.ops.object.join()
    for obj in walk_scene.users_objects():  # the source's children lose their parent
        obj["shape"] = walk_scene.shape(obj)
    for sharer in _sharers(target):
        sharer["dress"] = walk_scene.dress(sharer, ignoring="Perilune")
    return names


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
    if not (obj := _pick_mesh(chance)):
        return None
    kind = chance.choice(["SUBSURF", "SOLIDIFY", "ARRAY", "WAVE", "slot", "material", "no slot"])
    materials = [material for material in bpy.data.materials if walk_scene.is_users(material)]
    if kind.isupper() and len(obj.modifiers) < 3:
        obj.modifiers.new(kind, kind)
    elif kind == "slot":
        bpy.ops.object.material_slot_add()
    elif kind == "material" and materials:
        obj.active_material = chance.choice(materials)
    elif kind == "no slot" and obj.material_slots:
        bpy.ops.object.material_slot_remove()
    for sharer in _sharers(obj):
        sharer["dress"] = walk_scene.dress(sharer, ignoring="Perilune")
    return obj.name, kind


def edit_mesh(chance, _folder):
    obj = _pick_mesh(chance)
    if not (obj and len(obj.data.vertices)):
        return None
    obj.data.vertices[chance.randrange(len(obj.data.vertices))].co.z += 0.3
    for sharer in _sharers(obj):
        sharer["shape"] = walk_scene.shape(sharer)
    return obj.name


def change_mode(chance, _folder):
    obj = _pick(chance)
    modes = {"MESH": ["EDIT", "EDIT", "SCULPT"], "ARMATURE": ["POSE", "EDIT"]}.get(obj and obj.type)
    if not (modes and obj.visible_get()):
        return None
    bpy.ops.object.mode_set(mode=chance.choice(modes))
    return obj.name, obj.mode


def change_scene(chance, _folder):
    walk_scene.object_mode()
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
    with extension.disabled():
        assert not hasattr(bpy.types.Object, "perilune_role")


ACTIONS = {
    main_button: 14,
    any_button: 12,
    setting: 25,
    relief_button: 6,
    history: 10,
    delete: 3,
    duplicate: 4,
    rename: 2,
    move: 4,
    command_on_all: 4,
    join: 2,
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
# Blender records no undo step for these.
UNRECORDED = (history, pause, picture)
