"""Draws a mirror and craters on Vulkan in the `bpy` wheel of 4.5, as a process of its own.

The arguments are the file to draw and the .npy file to write the picture to.
"""

import ctypes
import re
import subprocess
import sys
from pathlib import Path

import bpy
import gpu
import numpy as np

from bl_ext.user_default.perilune import api
from bl_ext.user_default.perilune.gpu_shaders import loader, programs

# GPU_BACKEND_VULKAN, and GPU_backend_type_selection_set.
VULKAN, SELECT = 8, "_Z30GPU_backend_type_selection_set15eGPUBackendType"


def select_vulkan():
    """The wheel takes no --gpu-backend, and does not export the function that chooses one."""
    library = Path(bpy.utils.resource_path("LOCAL")).parent / "__init__.so"
    symbols = subprocess.run(["nm", "-p", library], capture_output=True, text=True).stdout
    select, known = (
        int(re.search(rf"^(\w+) \w {name}$", symbols, re.MULTILINE)[1], 16)
        for name in (SELECT, "PyInit_bpy")
    )
    base = ctypes.cast(ctypes.CDLL(library).PyInit_bpy, ctypes.c_void_p).value - known
    ctypes.CFUNCTYPE(None, ctypes.c_int)(base + select)(VULKAN)


if __name__ == "__main__":
    select_vulkan()
    bpy.ops.wm.open_mainfile(filepath=sys.argv[1])
    np.save(sys.argv[2], api.capture())
    assert gpu.platform.backend_type_get() == "VULKAN"
    # Each pair of files once, with all its names defined. Every variant would take half a minute.
    for variant in {each[:2]: each for each in programs.variants()}.values():
        loader.shader(*variant)
