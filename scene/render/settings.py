"""The settings that concern renders alone."""


class CraterRenderSettings:
    """Mixed into the crater set's property group."""
