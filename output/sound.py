"""The scene's sound, for a video.

Blender's Mixdown returns before it has finished, in a window of 5.2. A render does not, so a
copy of the scene renders a video that has nothing but sound.
"""

from pathlib import Path
from typing import Any, cast

import bpy
import aud

from ..common.blender import current, scratch, user_handlers
from . import movie

_RATE = 48_000
_TOP_CHANNEL = 128


def mix_down(frames: range, picture: Path) -> Path | None:
    """Mix the sound strips and speakers, if there are any, into a file beside the picture."""
    scene: Any = current.scene()
    objects = current.view_layer().objects
    speakers = [obj for obj in objects if obj.type == "SPEAKER" and obj.visible_get()]
    strips = scene.sequence_editor.strips_all if scene.sequence_editor else ()
    has_strips = any(strip.type == "SOUND" and not strip.mute for strip in strips)
    # A scene cannot start before frame 0, so what lies before that is silent.
    first, last = max(frames.start, 0), frames[-1] + frames.step - 1
    if not (speakers or has_strips) or last < first:
        return None
    path = picture.with_name("sound.mp4")
    with user_handlers.muted():
        copy = scene.copy()
        try:
            _keep_only_sound(copy, speakers, picture)
            copy.frame_start, copy.frame_end, copy.frame_step = first, last, 1
            _set_output(copy.render, path)
            scratch.render(copy, animation=True)
        except RuntimeError as error:
            raise movie.failure(path, error) from error
        finally:
            bpy.data.scenes.remove(copy)
    movie.refuse_incomplete(path)
    silence = (first - frames.start) * scene.render.fps_base / scene.render.fps
    return _delayed(path, silence) if silence else path


def _keep_only_sound(scene: Any, speakers: list[Any], picture: Path) -> None:
    for members in (scene.collection.children, scene.collection.objects):
        for member in list(members):
            members.unlink(member)
    for obj in speakers:
        scene.collection.objects.link(obj)
    editor = scene.sequence_editor_create()
    for strip in editor.strips_all:
        strip.mute |= strip.type not in {"SOUND", "META"}
    # With a strip to show, Blender renders the sequencer's empty frames and not the 3D scene.
    editor.strips.new_image("Picture", str(picture), _TOP_CHANNEL, 0)


def _set_output(render: Any, path: Path) -> None:
    render.use_sequencer = True
    render.use_compositing = render.use_multiview = render.use_border = render.use_stamp = False
    render.resolution_x = render.resolution_y = 16
    render.resolution_percentage, render.filepath = 100, str(path)
    movie.set_video_format(render, path.suffix)
    options = render.ffmpeg
    options.codec, options.use_autosplit = "NONE", False
    # Keys are read once for each block of the codec. Those of the lossless ones span two frames.
    options.audio_codec, options.audio_bitrate = "AAC", 384
    options.audio_channels, options.audio_mixrate = "STEREO", _RATE


def _delayed(source: Path, seconds: float) -> Path:
    path, audio = source.with_suffix(".wav"), cast(Any, aud)
    form = audio.CHANNELS_STEREO, audio.FORMAT_S16, audio.CONTAINER_WAV, audio.CODEC_PCM
    try:
        audio.Sound(str(source)).delay(seconds).write(str(path), _RATE, *form)
    except audio.error as error:
        raise movie.failure(path, error) from error
    movie.refuse_incomplete(path)
    return path
