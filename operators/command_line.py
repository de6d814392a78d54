"""`blender --command perilune playblast …`"""

import argparse
import sys
from pathlib import Path

import bpy

from .. import api
from ..common.blender.part import Part

_DONE, _FAILED, _BAD_ARGUMENTS = 0, 1, 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="blender --command perilune")
    playblast = parser.add_subparsers(required=True).add_parser(
        "playblast",
        help="write a shot in Solid shading, with mirrors and craters",
        epilog="Exit codes: 0 written, 1 a file could not be read or written, 2 bad arguments.",
    )
    playblast.add_argument("blend", type=Path, help="the .blend file")
    playblast.add_argument("output", type=Path, help=".mp4, .mov, .mkv, .webm, .png or .jpg")
    playblast.add_argument("-s", "--start", type=int, help="first frame (default: the scene's)")
    playblast.add_argument("-e", "--end", type=int, help="last frame (default: the scene's)")
    playblast.add_argument("-j", "--step", type=int, help="frame step (default: the scene's)")
    playblast.add_argument("--camera", help="name of a camera object (default: the scene's)")
    playblast.add_argument("--size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"))
    switch = argparse.BooleanOptionalAction
    playblast.add_argument("--sound", action=switch, help="the scene's sound (default: on)")
    playblast.add_argument("--depth-of-field", action=switch, help="the camera's (default: on)")
    playblast.add_argument("--anti-aliasing", action=switch, help="of outlines (default: on)")
    playblast.add_argument("--burn-in", action=switch, help="text (default: as in the scene)")
    playblast.add_argument("--note", help="a note for the burn-in")
    playblast.add_argument("--labels", type=str.upper, help="COCO, YOLO or CSV, beside the images")
    playblast.add_argument("--min-pixels", type=float, help="the least size of a labelled crater")
    playblast.add_argument("--min-visible", type=float, help="the least share of its rim in sight")
    playblast.add_argument("--depth", action="store_true", help="depth maps, beside the images")
    return parser


def _playblast(arguments: argparse.Namespace) -> None:
    try:
        bpy.ops.wm.open_mainfile(filepath=str(arguments.blend.absolute()))
    except RuntimeError as error:
        raise OSError(str(error).removeprefix("Error: ").strip()) from error
    if arguments.camera and arguments.camera not in bpy.data.objects:
        raise ValueError(f"camera '{arguments.camera}' is not in the file")
    keywords = {name: it for name, it in vars(arguments).items() if name not in {"blend", "output"}}
    keywords["camera"] = bpy.data.objects[arguments.camera] if arguments.camera else None
    job = api.Playblast(arguments.output.absolute(), **keywords)
    for done, _ in enumerate(job.steps(), start=1):
        print(f"Frame {done} of {len(job.frames)}", flush=True)
    print(f"Wrote {job.written[-1]}")


def run(command_line: list[str]) -> int:
    try:
        _playblast(_parser().parse_args(command_line))
    except SystemExit as stop:  # argparse has printed the help, or what is wrong
        return _BAD_ARGUMENTS if stop.code else _DONE
    except (OSError, ValueError, TypeError) as error:
        print(f"perilune: {error}", file=sys.stderr)
        return _FAILED if isinstance(error, OSError) else _BAD_ARGUMENTS
    return _DONE


PART = Part(commands=(("perilune", run),))
