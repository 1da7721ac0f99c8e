"""`python -m playhead.app` is `playhead`."""

from .cli import main

if __name__ == "__main__":
    main()
