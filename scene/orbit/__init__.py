"""The orbit rig."""
