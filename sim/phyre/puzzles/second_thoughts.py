"""The built-in templates that have a decoy. Titles and docstrings are shown, and give nothing away."""

import math
from random import Random

from ..world.bodies import ball, bar, polygon
from .parts import ball_on, block, ground, hinged, post, ramp, weld
from .templates import Sketch, template


@template("Pothole", hint="Send the green ball the wrong way, with a ball that then fills the hole.")
def pothole(rng: Random) -> Sketch:
    """The purple slope lies beyond a hole."""
    x, y, radius = rng.randint(150, 165), rng.randint(75, 100), rng.randint(18, 22)
    near, rim = x - 50, y - 16
    far, bed = near - 2 * radius - 6, rim - 2 * radius - 3
    hole = (far - 8, rim - 12), (far, rim - 10), (far, bed + 5), (near - radius - 3, bed), (near, bed + 5), (near, rim)
    road = ground(*hole, (x - 8, y), (x + 4, y), (x + 40, y + 8), (x + 65, y + 17), (256, y + 30))
    cliff = polygon([(x + 6, y + 23), (x + 40, y + 30), (x + 40, 256), (x + 6, 256)])
    target = ground((0, rim - 35), (far - 8, rim - 14))
    return Sketch(ball(x, y + 9.1, 9), target, [road, cliff], idea=[(x - radius, y + 100, radius - 1)])


@template("The well", hint="Green has to drop in just after blue. A ball that rolls slowly from far away arrives late.")
def well(rng: Random) -> Sketch:
    """Everything ends up in the well."""
    x, y, place = rng.randint(118, 132), rng.randint(112, 135), rng.randint(54, 62)
    edge, top = (x + 10, y + 34), (256, y + 42)
    land = ground((0, y + 7), (x - 36, y), (x - 10, y), (x - 10, 4), (x + 10, 4), edge, top)
    blue, *rest = (ball_on(edge, top, x + at, 9) for at in (place, 15, 34, place + 20, place + 40))
    cliff = polygon([(x - 10, y + 22), (x - 10, 256), (x - 15, 256), (x - 15, y + 22)])
    roof = ramp((x - 10, y + 59), (256, y + 68))
    return Sketch(ball(x - 19, y + 9.1, 9), blue, [*rest, land, cliff, roof], idea=[(x - 96, y + 34, 15)])


@template("Closing time", hint="The pan is too small to help. Jam a ball between the mast and the block.")
def closing_time(rng: Random) -> Sketch:
    """The gate shuts before the green ball gets there."""
    x, y, wall = rng.randint(140, 160), rng.randint(85, 110), rng.randint(4, 10)
    fittings = block(-84, -32, -44, -3.2), block(28, 3.2, 33, 92), post(54.5, 10)
    gate, pin = hinged((x, y), 84, 56, *fittings, degrees=-24)
    top, knee, foot = (0, y - 23), (40, y - 33), (x + 40, y - 46)
    hood = block(x + 76, y + 6, 256, 256)  # It keeps heavy balls out of the pan.
    others = [gate, pin, block(x - 30, y + 30, x + wall, y + 110), hood, ground(top, knee, foot)]
    return Sketch(ball_on(top, knee, 9, 8), block(foot[0], 0, 256, 8), others, idea=[(x + wall + 23, y + 65, 18)])


@template("Ski jump", hint="The green ball is too fast. Leave a slightly larger ball on the track, as a brake.")
def ski_jump(rng: Random) -> Sketch:
    """The green ball overshoots the cup."""
    lip, y, gap = rng.randint(112, 125), rng.randint(115, 140), rng.randint(24, 30)
    top, foot, cup = (0, y + 85), (lip - 50, y + 10), lip + gap
    hill = ground(top, foot, (lip - 28, y + 1), (lip, y))
    roof = weld(ramp((0, y + 122), (lip - 42, y + 36)), ramp((lip - 42, y + 36), (256, y + 30)))
    sides = block(cup - 3, 0, cup, y - 70), block(cup + 26, 0, cup + 29, y - 70)
    target = block(cup, 0, cup + 26, y - 95)
    return Sketch(ball_on(top, foot, 10, 8), target, [hill, roof, *sides], idea=[(lip - 24, y + 15, 10)])


@template("Wrong turn", hint="Meet the green ball in mid-air. The height of your ball sets when it gets there.")
def wrong_turn(rng: Random) -> Sketch:
    """The green ball bounces away from the purple floor."""
    lip, y, drop = rng.randint(70, 120), rng.randint(92, 104), rng.randint(30, 36)
    chute = ramp((lip - 22, y + 18), (lip, y))
    cliff = block(0, y + drop + 30, lip + 4, 256)
    land = ground((lip + 14, 24), (lip + 16, 24), (lip + 110, 0))
    green = ball(lip - 8, y + drop + 18, 8)
    return Sketch(green, block(0, 0, lip + 14, 8), [chute, cliff, land], idea=[(lip + 39, 208, 24)])


@template("Loose plank", hint="The stone is a poor pivot. Put a better one under the plank.")
def loose_plank(rng: Random) -> Sketch:
    """Get the green ball over the fence."""
    x, y, height = rng.randint(8, 30), rng.randint(10, 40), rng.randint(115, 130)
    plank = weld(block(x, y + 38, x + 130, y + 43), block(x, y + 43, x + 4, y + 52), dynamic=True)
    fence = x + 145
    stone, boulder = polygon([(x + 32, y), (x + 52, y), (x + 42, y + 9)]), ball(x + 115, y + 185, 18)
    others = [plank, stone, boulder, ground((0, y), (fence, y), (fence, y + height), (fence + 5, y + height))]
    return Sketch(ball(x + 12, y + 50.1, 7), block(fence + 5, 0, 256, 8), others, idea=[(x + 75, y + 18, 14)])


@template("Quarry", hint="The plank is too heavy to push. Let it land on a roller, just ahead of its middle.")
def quarry(rng: Random) -> Sketch:
    """The green plank has to go over the edge."""
    edge, y, back = rng.randint(185, 205), rng.randint(60, 95), rng.randint(78, 84)
    slope = 0.2
    x = edge - back
    plank = bar(x, y + slope * back + 23, 96, angle=-math.atan(slope), thickness=12, dynamic=True)
    roof = ramp((x - 48, y + slope * (back + 48) + 40), (edge + 20, y + 34))
    hill = ground((0, y + 95), (x - 75, y + slope * (back + 75) + 6), (x - 55, y + slope * (back + 55)), (edge, y))
    return Sketch(plank, block(edge, 0, 256, 8), [hill, roof], idea=[(x + 14, y + slope * (back - 14) + 8, 4)])


@template("Two gates", hint="The beam has to go down and then up again. Strike it with a ball that does not stay.")
def two_gates(rng: Random) -> Sketch:
    """One gate is shut, and the other is open."""
    x, y, weight = rng.randint(112, 128), rng.randint(95, 125), rng.randint(10, 13)
    gates = block(-76, -19, -70, -3.2), block(40, -28, 45, -3.2)
    beam, pin = hinged((x, y), 76, 78, *gates, block(-76, 3.2, -50, 3.2 + weight), post(10, 30), post(62, 26))
    top, foot = (0, y - 20 + 0.25 * (x - 76)), (x + 60, y - 54)
    roof = ramp((0, top[1] + 26), (x - 88, y + 10))
    others = [beam, pin, ground(top, foot), roof]
    return Sketch(ball_on(top, foot, x - 87, 8), block(foot[0], 0, 256, 8), others, idea=[(x + 76, y + 60, 18)])


@template("Musical chairs", hint="Do not hold the rival back. Hurry it, so that it and your ball both jump the seat.")
def musical_chairs(rng: Random) -> Sketch:
    """There is one seat, and the green ball is late."""
    lip, y, width = rng.randint(115, 135), rng.randint(70, 90), rng.randint(32, 35)
    seat, far = lip + width / 2, lip + width
    knee, edge = (lip - 55, y + 2), (lip, y)
    near_side = ground((0, y + 60), (lip - 80, y + 12), knee, edge, (lip, y - 30), (seat - 10, y - 36))
    far_side = ground((seat + 10, y - 36), (far, y - 32))
    end, top = (seat + 12, y + 62), (256, y + 68)
    loft = [ramp(end, top), block(far + 2, y + 1, far + 7, y + 40), block(lip - 30, y + 32, seat - 10, 256)]
    others = [ball_on(knee, edge, lip - 15, 9), near_side, far_side, *loft]
    return Sketch(ball_on(end, top, seat + 70, 9), block(seat - 10, 0, seat + 10, y - 52), others, idea=[(22, 190, 11)])


@template("Far apart", hint="One ball has two jobs. Glance off the green ball hard enough to fly on to the blue one.")
def far_apart(rng: Random) -> Sketch:
    """Green and blue each sit on a shelf."""
    x, y, gap = rng.randint(45, 65), rng.randint(140, 160), rng.randint(100, 112)
    perch, wall = block(x - 4, y - 5, x + 4, y), block(x + gap + 2, y - 33, x + gap + 7, 256)
    shelf = weld(  # Its notch catches a green ball that is sent straight at the blue one.
        block(x + 36, y - 73, x + 52, y - 55),
        block(x + 52, y - 73, x + 68, y - 68),
        block(x + 68, y - 73, x + gap + 4, y - 55),
    )
    valley = ground((0, 45), (128, 4), (256, 45))
    green, blue = ball(x, y + 7.1, 7), ball(x + gap, y - 45.9, 9)
    return Sketch(green, blue, [perch, shelf, wall, valley], idea=[(x + 16, 220, 20)])
