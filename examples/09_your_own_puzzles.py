"""Write a puzzle template, and put checked variants of it in the library under "Yours"."""

from random import Random

from playhead.sim.phyre.puzzles import Sketch, ball, block, ground, save_puzzles, template


@template("Cliff edge", hint="Clip the green ball on the side away from the drop.")
def cliff_edge(rng: Random) -> Sketch:
    """Send the green ball over the edge."""
    edge, height, radius = rng.randint(110, 170), rng.randint(60, 120), rng.randint(9, 14)
    cliff = ground((0, height), (edge, height))
    green = ball(edge - 20, height + radius, radius)
    beach = block(edge, 0, 256, 8)
    return Sketch(green, beach, [cliff], idea=[(edge - 34, height + 70, 12)])


if __name__ == "__main__":
    for path in save_puzzles(cliff_edge, variants=4):
        print(f'playhead "{path}"')
