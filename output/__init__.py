"""Pictures and files that are made from the scene and the viewport's passes."""
