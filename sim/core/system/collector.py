"""Keeping the garbage collector out of a program's start, which makes many objects and no garbage."""

import gc


def pause_collecting() -> None:
    """Stops collecting until `resume_collecting`."""
    gc.disable()


def resume_collecting() -> None:
    """Ends a pause, if there is one. All that exists by then is left out of later collections, and of those at exit."""
    if not gc.isenabled():
        gc.freeze()
        gc.enable()
