"""The user's handlers are told apart from our own."""

import bpy

from bl_ext.user_default.perilune.common.blender import changes, user_handlers


def test_only_the_users_frame_handlers_are_listed(empty_scene):
    def theirs(*_):
        pass

    changes.DirtySet(empty_scene)  # installs ours
    listed = bpy.app.handlers.frame_change_post
    assert listed and not user_handlers.on_frame_change()
    listed.append(theirs)
    try:
        assert user_handlers.on_frame_change() == [theirs]
    finally:
        listed.remove(theirs)
