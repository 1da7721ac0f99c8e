"""A stand-in for a language model on PHYRE: it answers in words, predicts a path, and learns from its failures.

python examples/11_language_agent.py
playhead eval phyre/lever:000 --agent examples/11_language_agent.py:Talker --attempts 10 --count-invalid
"""

from __future__ import annotations

import re

import numpy as np

GREEN = 2  # In the observation's palette.
VERDICTS = {-1: "did not solve it", 0: "was not allowed", 1: "solved it"}


def ask_model(grid: np.ndarray, history: list[str]) -> str:
    """Put the call to your model here. This one sweeps over the green body, and at times forgets to answer."""
    rows, columns = np.nonzero(grid == GREEN)
    x, y, tries = columns.mean() / 256, rows.mean() / 256, len(history)
    recap = f"My last try {history[-1]}." if history else f"The green body is near ({x:.2f}, {y:.2f})."
    if tries == 3:
        return f"{recap} Let me think about momentum for a while before I choose."
    offset = 0.04 * (4 - tries // 2) * (-1) ** tries
    side, push = ("right", "left") if offset > 0 else ("left", "right")
    return (
        f"{recap} A ball dropped {abs(offset):.2f} to the {side} of the green body should knock it to the {push}.\n"
        f"Action: [{x + offset:.2f}, {min(y + 0.3, 0.9):.2f}, 0.30]"
    )


class Talker:
    def reset(self, seed: int) -> None:
        self.history: list[str] = []

    def __call__(self, observation: np.ndarray) -> tuple[list[float] | None, dict]:
        answer = ask_model(observation, self.history)
        if not (found := re.search(r"Action: \[(.*)\]", answer)):
            return None, {"reason": answer}  # With --count-invalid, an unreadable answer uses up an attempt.
        x, y, radius = map(float, found[1].split(","))
        # Its model of the world is free fall to the floor, so the prediction parts at the first collision.
        frames = np.arange(0, 240, 6)
        heights = np.maximum(y - 0.5 * 58.8 / 256 * (frames / 60) ** 2, (2 + 30 * radius) / 256)
        path = np.column_stack([np.full(len(frames), x), heights])
        return [x, y, radius], {"reason": answer, "predicted_path": path, "predicted_frames": frames}

    def feedback(self, action: np.ndarray, status: int, frames: np.ndarray) -> None:
        self.history.append(VERDICTS[status])


if __name__ == "__main__":
    from playhead.sim import play  # Only here, so that the agent also plays under python=, where there is no Playhead.

    run = play("phyre/lever:000", Talker)
    print(f"{run.extras[0]['reason']}\n{run.outcome}")
