"""Switches the installed extension off for a while."""

from contextlib import contextmanager

import addon_utils

from bl_ext.user_default.perilune import api


@contextmanager
def disabled():
    addon_utils.disable(api.__package__, default_set=True)
    try:
        yield
    finally:
        addon_utils.enable(api.__package__, default_set=True)
