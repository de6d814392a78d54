"""Watches the mouse cursor of a virtual screen, through the X server."""

import ctypes
import threading
import time
from contextlib import contextmanager


class _Image(ctypes.Structure):
    _fields_ = (
        ("place", ctypes.c_short * 2),
        ("size", ctypes.c_ushort * 2),
        ("hot_spot", ctypes.c_ushort * 2),
        ("serial", ctypes.c_ulong),
        ("pixels", ctypes.POINTER(ctypes.c_ulong)),
    )


@contextmanager
def watched(window):
    """A list that gets each picture that the cursor takes on, as rows of ARGB numbers."""
    x11, fixes = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXfixes.so.3")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    fixes.XFixesGetCursorImage.restype = ctypes.POINTER(_Image)
    display = ctypes.c_void_p(x11.XOpenDisplay(window.environment["DISPLAY"].encode()))
    pictures, is_over = [], threading.Event()

    def look():
        image = fixes.XFixesGetCursorImage(display)
        width, height = image.contents.size
        rows = [image.contents.pixels[row * width : (row + 1) * width] for row in range(height)]
        x11.XFree(image)
        if rows not in pictures[-1:]:
            pictures.append(rows)

    def watch():
        while not is_over.is_set():
            look()
            time.sleep(0.005)

    look()
    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield pictures
    finally:
        is_over.set()
        watcher.join()
        look()
        x11.XCloseDisplay(display)
