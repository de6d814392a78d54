"""Draw handlers, passes and GPU caches. They read Blender's data and never write it."""
