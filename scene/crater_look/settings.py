"""The settings of a crater set that decide how it looks."""


class LookSettings:
    """Mixed into the crater set's property group."""
