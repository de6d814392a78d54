"""The settings of a crater set's rocks."""

from ..rock_settings import RockSettings as RockSettings
