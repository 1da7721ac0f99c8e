"""The formats of an export. They have a module of their own, so that the help loads none of their writers."""

import enum


class ExportFormat(enum.StrEnum):
    """What runs can be written as."""

    MINARI = "minari"
    NPZ = "npz"
    CSV = "csv"
    PLAYHEAD = "playhead"
