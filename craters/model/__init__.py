"""The shapes of craters and the ground under them, with no `bpy`."""
