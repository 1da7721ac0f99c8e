"""The built-in templates that have a decoy.

Titles and docstrings are shown, and give nothing away. Each template's first comment says what tempts and why it fails.
"""

from itertools import pairwise, starmap
from random import Random

from ..world.bodies import Body, Point, ball, polygon
from .parts import ball_on, block, ground, hinged, ramp, stop_under, weld
from .templates import Sketch, template


def _cup(left: float, width: float, height: float, *, bottom: float = 6) -> tuple[Body, Body]:
    """The bottom and the sides of a fixed cup on the floor. `left` and `width` are those of its inside."""
    right = left + width
    return block(left, 0, right, bottom), weld(block(left - 3, 0, left, height), block(right, 0, right + 3, height))


def _track(*surface: Point) -> Body:
    """Fixed bars under a line of points that runs from left to right."""
    return weld(*starmap(ramp, pairwise(surface)))


@template("Musical chairs", hint="Do not hold the rival back. Hurry it, so that it and your ball both jump the seat.")
def musical_chairs(rng: Random) -> Sketch:
    """There is one seat, and the green ball is late."""
    # Green cannot be hurried enough, and a ball that pushes the rival gently takes the seat itself.
    lip, y, width = rng.randint(115, 135), rng.randint(70, 90), rng.randint(32, 35)
    seat, far = lip + width / 2, lip + width
    knee, edge = (lip - 55, y + 2), (lip, y)
    near_side = ground((0, y + 60), (lip - 80, y + 12), knee, edge, (lip, y - 30), (seat - 10, y - 36))
    far_side = ground((seat + 10, y - 36), (far, y - 32))
    end, top = (seat + 12, y + 62), (256, y + 68)
    loft = [ramp(end, top), block(far + 2, y + 1, far + 7, y + 40), block(lip - 30, y + 32, seat - 10, 256)]
    others = [ball_on(knee, edge, lip - 15, 9), near_side, far_side, *loft]
    return Sketch(ball_on(end, top, seat + 70, 9), block(seat - 10, 0, seat + 10, y - 52), others, idea=[(22, 190, 11)])


@template("Flagpole", hint="Do not topple it. Kick its foot away, gently, so that its tip falls back on the patch.")
def flagpole(rng: Random) -> Sketch:
    """The green pole has to touch the purple patch."""
    # A pole that is toppled, by the grey ball or by yours, leans on the hill. A hard kick takes it too far.
    x, y, height = rng.randint(170, 180), rng.randint(14, 30), rng.randint(123, 128)
    patch = (x - 76, y), (x - 76, y - 8), (x - 59, y - 8), (x - 59, y)
    hill = ground((0, y + 95), (30, y + 40), (55, y + 14), (80, y + 4), *patch, (x + 60, y))
    pole = block(x - 2, y + 0.1, x + 2, y + height, dynamic=True)
    shelf = _track((x + 16, y + 104), (x + 50, y + 104), (256, y + 124))
    others = [hill, shelf, ball(x + 30, y + 114.1, 10)]
    return Sketch(pole, block(x - 76, y - 8, x - 59, y), others, idea=[(46, y + 108, 13)])


@template("Courtyard", hint="The stones are a poor pivot. Put a better one under the plank: its size sets the range.")
def courtyard(rng: Random) -> Sketch:
    """Get the green ball into the cup."""
    # A pivot between the two stones throws short, and a large one beside them throws long.
    x, y, reach = rng.randint(6, 18), rng.randint(12, 32), rng.randint(162, 166)
    plank = weld(block(x, y + 38, x + 130, y + 43), block(x, y + 43, x + 4, y + 52), dynamic=True)
    stones = weld(*(polygon([(x + at - 6, y), (x + at + 6, y), (x + at, y + 6)]) for at in (36, 54)))
    boulder = ball(x + 115, y + 185, 17)
    target, sides = _cup(x + reach, 32, y + 55)
    others = [plank, stones, boulder, ground((0, y), (x + 145, y)), sides]
    return Sketch(ball(x + 12, y + 50.1, 7), target, others, idea=[(x + 73, y + 12, 8)])


@template("Toll road", hint="Two jobs: open the gate, then lodge between the cup and the stand. Do not be too big.")
def toll_road(rng: Random) -> Sketch:
    """Get the green ball into the cup."""
    # No ball stays on the beam for long enough that the second gate brakes green, and a big one ends on the stand.
    x, y, weight = rng.randint(101, 106), rng.randint(138, 160), rng.randint(26, 29)
    gates = block(-66, -19, -60, -3.2), block(28, -25, 33, -3.2)
    beam, pin = hinged((x, y), 66, 65, *gates, block(-66, 3.2, -30, 3.2 + weight))
    top, foot = (0, y - 20 + 0.25 * (x - 66)), (x + 40, y - 46.5)
    roof = ramp((0, top[1] + 26), (x - 78, y + 10))
    target, sides = _cup(x + 47, 26, y - 74, bottom=y - 96)
    seat = ground((x + 108, y - 88), (x + 123, y - 98), (x + 138, y - 84))
    others = [beam, pin, ground(top, foot), roof, sides, seat]
    return Sketch(ball_on(top, foot, x - 77, 8), target, others, idea=[(x + 49, y + 32, 22)])


@template("Pier", hint="Let the beam sink first. Then strike its raised end from high up, to flick the green ball.")
def pier(rng: Random) -> Sketch:
    """Get the green ball into the cup."""
    # Green leaves before it can be pushed, and after any run-up it flies too low for the cup.
    x, y, reach = rng.randint(102, 106), rng.randint(154, 161), rng.randint(111, 113)
    beam, pin = hinged((x, y), 50, 58, block(-50, 3.2, 58, 6.5), block(28, -39, 56, -3.2))
    stops = stop_under(beam, 14, degrees=-25), stop_under(beam, -30, degrees=8)
    target, sides = _cup(x + reach, 25, y - 66, bottom=y - 84)
    roof = block(x + 16, y + 37, x + 100, 256)
    return Sketch(ball(x + 48, y + 14.6, 8), target, [beam, pin, *stops, sides, roof], idea=[(x - 34, y + 81, 16)])


@template("Chimney", hint="Keep green out of the chimney. Glance off its top, and knock green back over the ridge.")
def chimney(rng: Random) -> Sketch:
    """Get the green ball into the cup."""
    # A bumper under the chimney sends green just short, and a ball from the hill has flown past before green falls.
    x, y, wait = rng.randint(105, 108), rng.randint(166, 172), rng.randint(39, 41)
    bed, reach = rng.randint(28, 32), rng.randint(68, 70)
    eave, ridge, end = (22, y - 7), (x - 54, y + 1.9), (x - 11, y)
    pot = polygon([(x + 9, y - 26), (x + 15, y - 26), (x + 15, y + 21), (x + 9, y + 16)])
    stack = weld(_track(eave, ridge, end), block(x - 16, y - 26, x - 11, y - 3), pot)
    bowl = (-89, 35.6), (-82, 23.9), (-72.6, 14), (-61.2, 6.5), (-48.5, 1.8), (-34, 0), (-19.5, 1.8), (-6, 7)
    hill = ground((0, bed + 90), *((x + across, bed + up) for across, up in bowl))
    left, right = x + reach, x + reach + 32
    sides = weld(block(left - 3, 0, left, bed - 1), block(right, 0, right + 3, bed + 30))
    target = block(left, 0, right, 6)
    return Sketch(ball_on(ridge, end, x - wait, 8), target, [stack, hill, sides], idea=[(x + 1, y + 58, 18)])


@template("Ski jump", hint="A brake gets into the cup first. A pebble on the track makes the green ball hit the roof.")
def ski_jump(rng: Random) -> Sketch:
    """Get the green ball into the cup."""
    # The seat is too far away for a backboard, and a ball that brakes green nearly always gets into the cup first.
    lip, y, gap = rng.randint(100, 108), rng.randint(120, 132), rng.randint(16, 19)
    top, foot = (0, y + 75), (lip - 55, y + 10)
    hill = ground(top, foot, (lip - 35, y + 1), (lip, y))
    roof = _track((0, y + 122), (lip - 46, y + 40), (256, y + 40))
    target, sides = _cup(lip + gap, 22, y - 72, bottom=y - 100)
    wing = ramp((lip + gap + 22, y - 72), (lip + 58, y - 50))
    seat = ground((lip + 114, y - 86), (lip + 130, y - 96), (lip + 146, y - 82))
    return Sketch(ball_on(top, foot, 12, 10), target, [hill, roof, sides, wing, seat], idea=[(lip - 30, y + 12, 3)])


@template("Moat", hint="A pebble near the edge makes the green ball jump. Send it ahead, to get there just in time.")
def moat(rng: Random) -> Sketch:
    """The purple ground lies beyond a ditch."""
    # A ball that fills the ditch leaves the wall in the way, and a pebble at the edge rolls back.
    lip, y, width = rng.randint(150, 160) + 0.5, rng.randint(80, 96), rng.randint(48, 52)
    top, foot, far = (0, y + 125), (45, y + 36), lip + width
    ditch = (lip, y + 10), (lip, y - 56), (far, y - 56), (far, y + 18), (far + 4, y + 18)
    land = ground(top, foot, (62, y + 14), (80, y + 4), (100, y), *ditch)
    return Sketch(ball_on(top, foot, 15, 14), block(far + 4, 0, 256, y - 10), [land], idea=[(51, y + 68, 3)])


@template("Hillside", hint="Swap the jobs. Graze the grey ball so that it goes for green, and fill the hole yourself.")
def hillside(rng: Random) -> Sketch:
    """The purple slope lies beyond a hole."""
    # The stone is a little too small to fill the hole, and a ball that strikes it squarely overshoots the hole.
    x, y, perch_y = rng.randint(174, 184), rng.randint(82, 90), rng.randint(51, 54)
    near, far, rim, bed = x - 46, x - 97, y - 24, y - 73
    hole = (far - 8, rim - 9), (far, rim - 7), (far, bed + 5), (near - 28, bed), (near, bed + 5), (near, rim)
    hill = (x + 18, y + 5), (x + 40, y + 56), (256, y + 56 + 2.5 * (216 - x))
    road = ground(*hole, (x - 4, y), (x + 5, y), *hill)
    # It rises, because green would hop at the wall, and the three seconds would start again.
    target = ground((0, rim - 9 + 0.17 * (far - 8)), (far - 8, rim - 9))
    perch, stone = block(x - 42, y + perch_y - 4, x - 34, y + perch_y), ball(x - 38, y + perch_y + 18.1, 18)
    roof = ramp((x - 26, y + 47), (x - 15, y + 38))
    return Sketch(ball(x, y + 9.1, 9), target, [road, perch, stone, roof], idea=[(x - 76, y + 106, 24)])


@template("Canyon", hint="They must meet in mid-air. Hurry green with a glancing blow, and then go over the roof.")
def canyon(rng: Random) -> Sketch:
    """Green and blue are on opposite sides."""
    # Green flies over the basin, and is so slow that a ball which just rolls down the roof brings blue too early.
    x, y, wait = rng.randint(161, 165), rng.randint(84, 91), rng.randint(64, 69)
    brow, ridge = (22, y + 83), (wait + 28, y + 83 + (wait + 6) * (wait - 22) / 1300)
    roof = _track(brow, ridge, (x + 21, y + 46))
    near = _track((0, y + 50), (20, y + 36), (60, y + 14), (82, y + 5), (98, y + 2))
    far = _track((x, y - 8), (x + 23, y - 8), (x + 43, y), (x + 61, y + 24), (x + 66, y + 80))
    basin = ground((101, y - 46), (104, y - 46), (132, y - 82), (158, y - 54), (161, y - 54))
    green, blue = ball_on(brow, ridge, wait, 8), ball(x + 8, y + 3.1, 11)
    return Sketch(green, blue, [near, far, basin, roof], idea=[(wait + 12, y + 144, 15)])
