"""How the stand-ins refuse what the originals have and Playhead does not."""

from typing import Any

from ..core.errors import InputError

DIFFERENCES = "docs/originals.md of Playhead's manual"


def lack(what: str) -> str:
    return f"Playhead's stand-in does not have {what}. Use the real package for it, or see {DIFFERENCES}."


def lack_error(what: str) -> InputError:
    return InputError(lack(what))


class NamesWhatItLacks:
    def __getattr__(self, name: str) -> Any:
        raise AttributeError(lack(f"`{type(self).__name__}.{name}`"))
