"""A tone for a scene, and the time at which a video's sound starts."""

import wave

import bpy
import aud
import numpy as np

RATE = 48_000
SLACK = 0.005  # seconds


def write_tone(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((np.sin(np.arange(RATE) * 0.1) * 20_000).astype("<i2").tobytes())


def add_strip(path, frame):
    write_tone(path)
    return bpy.context.scene.sequence_editor_create().strips.new_sound("Tone", str(path), 1, frame)


def onset(video):
    """In seconds. On 4.5, a video without a sound track aborts the process."""
    levels = np.abs(aud.Sound(str(video)).data()[:, 0])
    assert levels.max() > 0.02
    return (levels > levels.max() / 2).argmax() / RATE
