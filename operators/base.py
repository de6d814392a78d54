"""What all our operators share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bpy.types import Context, Object, Operator

from ..common.blender import cursor, roles


class Action(Operator):
    """An operator with one undo step and a redo panel. It reports the errors that `api` raises."""

    bl_options = {"REGISTER", "UNDO"}
    # Whether it may spend long in one call to Blender, before it has reported any progress.
    is_slow = False

    @classmethod
    def obstacle(cls, context: Context) -> str | None:
        """What the user has to select or do first, if anything."""
        return None

    def run(self, context: Context) -> None:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Context) -> bool:
        message = cls.obstacle(context)
        if message:
            cls.poll_message_set(message)
        return not message

    def execute(self, context: Context) -> set[Any]:
        with self.reporting_refusal(), cursor.progress_shown(at_once=self.is_slow):
            self.run(context)
            return {"FINISHED"}
        return {"CANCELLED"}

    @contextmanager
    def reporting_refusal(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, OSError) as error:
            message = str(error).removeprefix("obj ")  # an argument's name means nothing here
            self.report({"ERROR"}, message[:1].upper() + message[1:])


def active_object(context: Context) -> Object:
    """The active object, which the operator's `obstacle` has made sure of."""
    assert context.active_object
    return context.active_object


def mode_obstacle(context: Context) -> str | None:
    # Undo in the other modes would not take our changes back.
    return None if context.mode == "OBJECT" else "Switch to Object mode"


def unless_role(context: Context, role: roles.Role, message: str) -> str | None:
    return None if roles.role_of(context.active_object) == role else message
