"""Reads glTF files with Khronos's validator, by hand, and with Blender's importer."""

import json
import struct
import subprocess

import bpy
import numpy as np

from support import scenes

VALIDATE = """
const fs = require("fs"), path = require("path"), file = process.argv[1];
const beside = async uri => fs.readFileSync(path.join(path.dirname(file), decodeURIComponent(uri)));
require("gltf-validator")
  .validateBytes(new Uint8Array(fs.readFileSync(file)), {externalResourceFunction: beside})
  .then(report => console.log(JSON.stringify(report.issues.messages)));
"""


def errors(path):
    report = subprocess.run(["node", "-e", VALIDATE, path], capture_output=True, check=True)
    return [message for message in json.loads(report.stdout) if message["severity"] == 0]


def parsed(path):
    """A .glb's JSON, and a function that reads its float accessors."""
    data = path.read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    document = json.loads(data[20 : 20 + length])

    def floats(index):
        accessor = document["accessors"][index]
        start = 28 + length + document["bufferViews"][accessor["bufferView"]].get("byteOffset", 0)
        width = int(accessor["type"][-1])
        return np.frombuffer(data, "<f4", accessor["count"] * width, start).reshape(-1, width)

    return document, floats


def reimport(path):
    scenes.reset()
    bpy.ops.import_scene.gltf(filepath=str(path))
