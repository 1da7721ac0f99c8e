"""What agents said, for `playhead inspect --words`."""

from ...sim.core.extras.words import Saying, texts_in
from ...sim.recordings.recording import Recording
from .output import print_json, print_text


def print_words(recording: Recording, *, as_json: bool) -> None:
    for number in range(len(recording)):
        summary, extras = recording.summary(number), recording.load(number).extras
        said = [Saying(name, step, text) for step in sorted(extras) for name, text in texts_in(extras[step]).items()]
        if as_json:
            print_json(summary.to_json() | {"words": [each._asdict() for each in said]})
            continue
        print_text(f"Run {number}: {summary.scene}, {summary.short_agent}, {summary.outcome}")
        for name, step, text in said:
            print_text(f"  step {step}, {name}:")
            for line in text.splitlines():
                print_text(f"    {line}")
