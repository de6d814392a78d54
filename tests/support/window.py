"""A real Blender on a virtual screen, with the zip installed, driven from outside."""

import inspect
import os
import pickle
import re
import shutil
import socket
import subprocess
import tempfile
import textwrap
import time
import types
from multiprocessing.connection import Connection
from pathlib import Path

import bpy
import mathutils
from PIL import ImageGrab

import scratch_profile
from support import pictures, scenes

PATIENCE = 600
_FAULT = re.compile("traceback|error|warning|crash", re.IGNORECASE)
# The redraw timer reports as a warning, and a container has no list of mounts.
_HARMLESS = re.compile("Draw region and swap|list of mounted file-systems")


def blender_command():
    return os.environ.get("BLENDER", "blender")


class Window:
    """Positions are Blender's window coordinates: pixels from the bottom left of the screen."""

    def __init__(self, backend="opengl", size=(1280, 800)):
        self.size = size
        self._folder = Path(tempfile.mkdtemp(prefix="perilune-window-"))
        self._console = self._folder / "console.txt"
        self._read_up_to = 0
        archive = self._folder / "perilune.zip"
        scratch_profile.extension_command(
            "build", "--source-dir", scratch_profile.REPOSITORY, "--output-filepath", archive
        )
        self._screen = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-screen", "0", f"{size[0]}x{size[1]}x24", "-terminate"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        self.environment = scratch_profile.CLEAN_ENVIRONMENT | {
            "DISPLAY": f":{self._screen.stdout.readline().strip()}",
            "BLENDER_USER_RESOURCES": str(self._folder / "profile"),
            # Another Mesa than the wheel's, which must not share its cache.
            "MESA_SHADER_CACHE_DIR": str(Path.home() / ".cache" / "perilune" / "window-shaders"),
            "PYTHONUNBUFFERED": "1",
        }
        address = str(self._folder / "socket")
        with socket.socket(socket.AF_UNIX) as listener, self._console.open("w") as console:
            listener.bind(address)
            listener.listen()
            listener.settimeout(PATIENCE)
            command = [blender_command(), "--factory-startup", "--gpu-backend", backend]
            command += ["--python-use-system-env", "-p", "0", "0", *map(str, size), "--python"]
            command += [Path(__file__).with_name("window_server.py"), "--", address, archive]
            self._blender = subprocess.Popen(
                command, env=self.environment, stdout=console, stderr=console
            )
            self._connection = Connection(listener.accept()[0].detach())
        self.reset()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    @property
    def is_open(self):
        return self._blender.poll() is None

    def close(self):
        for process in (self._blender, self._screen):
            process.terminate()
            process.wait()
        self._screen.stdout.close()
        self._connection.close()
        shutil.rmtree(self._folder, ignore_errors=True)

    def run(self, function, *arguments):
        """Call a function inside Blender, in the 3D viewport's context, and return its result.

        Its source travels, along with the modules, constants and functions that it names. It
        cannot be a lambda or use its caller's local variables, so pass those as arguments.
        """
        return self._call(function, arguments, hold=False)

    def first_redraw(self, function, *arguments):
        """Run a function, and photograph the screen after exactly one redraw."""
        self._call(function, arguments, hold=True)
        try:
            time.sleep(0.2)  # the picture reaches the X server a moment after the swap
            return self._photograph()
        finally:
            self._connection.send("go on")

    def screenshot(self):
        self.settle()
        return self.first_redraw(_nothing)

    def settle(self):
        """Let Blender handle the events that it has been sent."""
        for _ in range(3):
            self.run(_nothing)

    def reset(self):
        """An empty file with the factory layout."""
        self.run(_reset)
        self.move(self.size[0] // 2, 2)
        self._read_up_to = len(self._console.read_text())

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], env=self.environment, check=True)
        self.settle()

    def move(self, x, y):
        self.xdotool("mousemove", round(x), self.size[1] - 1 - round(y))

    def click(self, x, y, button=1):
        self.move(x, y)
        self.xdotool("click", button)

    def key(self, keys):
        self.xdotool("key", keys)

    def console(self):
        """What Blender has printed since the last reset."""
        return self._console.read_text()[self._read_up_to :]

    def complaints(self):
        """The console's lines that tell of a fault."""
        lines = self.console().splitlines()
        return [line for line in lines if _FAULT.search(line) and not _HARMLESS.search(line)]

    def _photograph(self):
        return pictures.from_image(ImageGrab.grab(xdisplay=self.environment["DISPLAY"]))

    def _call(self, function, arguments, hold):
        sources, modules, values = {}, {}, {}
        _gather(function, sources, modules, values)
        request = function.__name__, list(sources.values()), modules, values, arguments, hold
        self._connection.send_bytes(pickle.dumps(request))
        try:
            if not self._connection.poll(PATIENCE):
                self._blender.kill()
            succeeded, result = self._connection.recv()
        except (EOFError, ConnectionError):
            self._blender.wait()
            raise RuntimeError(f"Blender hung or died:\n{self.console()[-3000:]}") from None
        if not succeeded:
            raise RuntimeError(f"in the window:\n{result}")
        return result


def _nothing():
    pass


def _reset():
    for _ in bpy.context.window_manager.windows[1:]:
        with bpy.context.temp_override(window=bpy.context.window_manager.windows[-1]):
            bpy.ops.wm.window_close()
    scenes.reset()


def _names(code):
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)


def _gather(function, sources, modules, values):
    lines, first_line = inspect.getsourcelines(function)
    source = "\n" * (first_line - 1) + textwrap.dedent("".join(lines))
    # Annotations may name types that do not travel.
    source = "from __future__ import annotations" + (source if first_line > 1 else "\n" + source)
    sources[function.__name__] = inspect.getfile(function), source
    for name in set(_names(function.__code__)) & set(function.__globals__) - set(sources):
        value = function.__globals__[name]
        if isinstance(value, types.ModuleType):
            modules[name] = value.__name__, None
        elif isinstance(value, type) and value is getattr(mathutils, value.__name__, None):
            modules[name] = "mathutils", value.__name__  # these cannot be pickled
        elif isinstance(value, types.FunctionType) and value.__module__ == function.__module__:
            _gather(value, sources, modules, values)
        else:
            values[name] = value
