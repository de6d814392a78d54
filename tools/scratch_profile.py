"""Builds the zip and installs it into a throwaway profile of the `bpy` wheel."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
MODULE = "bl_ext.user_default.perilune"
# Importing bpy sets variables behind Python's back that another Blender must not inherit.
CLEAN_ENVIRONMENT = dict(os.environ)


def extension_command(*arguments: str | Path) -> None:
    """Run `blender --command extension`, from the wheel's copy of it."""
    import bpy

    script = Path(bpy.utils.system_resource("SCRIPTS")) / "addons_core/bl_pkg/cli/blender_ext.py"
    result = subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(result.stdout + result.stderr)


def installed_zip() -> Path:
    return Path(os.environ["BLENDER_USER_RESOURCES"]) / "perilune.zip"


def install() -> Path:
    """Build, install and enable Perilune, and return the zip. Call it before importing `bpy`."""
    if "bpy" in sys.modules:
        raise RuntimeError("bpy has already read the user's own profile")
    profile = Path(tempfile.mkdtemp(prefix="perilune-profile-"))
    atexit.register(shutil.rmtree, profile, ignore_errors=True)
    os.environ["BLENDER_USER_RESOURCES"] = str(profile)
    import bpy

    archive = installed_zip()
    extension_command("build", "--source-dir", REPOSITORY, "--output-filepath", archive)
    bpy.ops.extensions.package_install_files(
        filepath=str(archive), repo="user_default", enable_on_install=True
    )
    if MODULE not in bpy.context.preferences.addons:
        raise RuntimeError("Perilune could not be enabled")
    bpy.context.preferences.filepaths.save_version = 0
    return archive


if __name__ == "__main__":
    import runpy

    import scratch_profile  # under its own name, so that the script shares this one's state

    scratch_profile.install()
    sys.argv = sys.argv[1:]
    sys.path.insert(0, str(Path(sys.argv[0]).resolve().parent))
    runpy.run_path(sys.argv[0], run_name="__main__")
