"""The built-in templates for two balls. Each is built so that one ball cannot do both jobs."""

from random import Random

from ..world.bodies import ball, polygon
from .parts import ball_on, block, ground, hinged, mirrored, post, ramp, stop_under
from .templates import Sketch, template


@template("Rendezvous", balls=2, hint="One ball for each. Knock both inwards, and stay out from between them.")
def rendezvous(rng: Random) -> Sketch:
    """Green and blue wait on either side of a wall."""
    x, left, right = rng.randint(115, 141), rng.randint(130, 175), rng.randint(130, 175)
    green, blue = ball(x - 55, left + 12.1, 12), ball(x + 55, right + 12.1, 12)
    shelves = [block(0, left - 5, x - 52, left), block(x + 52, right - 5, 256, right)]
    others = [*shelves, block(x - 2.5, 75, x + 2.5, 256), ground((0, 85), (x, 5), (256, 85))]
    return Sketch(green, blue, others, idea=[(x - 70, left + 55, 12), (x + 70, right + 55, 12)])


@template("Tower bridge", balls=2, hint="Each half rises when its pan is loaded.")
def tower_bridge(rng: Random) -> Sketch:
    """Close the bridge, so that its two halves meet."""
    y, weights = rng.randint(90, 125), (rng.randint(5, 16), rng.randint(5, 16))
    halves = []
    for weight in weights:
        fittings = post(-56.5, 14), post(-12, 22), block(24, -3.2 - weight, 48, -3.2)
        leaf, pin = hinged((68, y), 58, 62, *fittings, degrees=-42)
        halves.append([leaf, pin, stop_under(leaf, 15), stop_under(leaf, -45, degrees=6)])
    (green, *left), (blue, *right) = halves[0], map(mirrored, halves[1])
    river = ground((0, y - 20), (128, 4), (256, y - 20))
    return Sketch(green, blue, [*left, *right, river], idea=[(54, y + 68, 20), (202, y + 68, 20)])


@template(
    "Dead weight", balls=2, hint="One ball is too light. Stack two large ones, but leave them some room in the pan."
)
def dead_weight(rng: Random) -> Sketch:
    """Hold the green scales down on the purple pad."""
    x, y, load = rng.randint(105, 135), rng.randint(40, 65), rng.randint(68, 76)
    scales, pin = hinged((x, y), 95, 92, block(-95, 3.2, -41, 3.2 + load), post(20, 60), post(90.5, 60))
    pad = block(x + 70, 0, x + 100, y - 14)
    hood = block(x + 88, y + 66, 256, 256)  # A ball perched on the outer post would have leverage enough.
    return Sketch(scales, pad, [pin, stop_under(scales, -70), hood], idea=[(x + 55, y + 42, 30), (x + 55, y + 115, 30)])


@template("Carom", balls=2, hint="Make a slope: drop a small ball from the top, so that it only clips a huge one.")
def carom(rng: Random) -> Sketch:
    """The green ball is deep in a tunnel, and the ground is flat."""
    y, mouth, clearance = rng.randint(30, 60), rng.randint(105, 135), rng.randint(33, 38)
    edge = mouth + 85
    land = ground((0, y), (edge - 36, y), (edge, y + 6))
    cliff = block(mouth, y + clearance, 256, 256)
    green = ball(edge - 37, y + 7.1, 7)
    return Sketch(green, block(edge, 0, 256, 8), [land, cliff], idea=[(mouth - 68, y + 31, 27), (mouth - 41, 230, 11)])


@template(
    "Mind the gap", balls=2, hint="One ball starts the journey. The other fills the hole, a little above its far edge."
)
def mind_the_gap(rng: Random) -> Sketch:
    """The green ball has a long way to go, and is not going."""
    x, y, radius = rng.randint(145, 165), rng.randint(75, 105), rng.randint(22, 27)
    near, far, bed = x - radius - 3, x + radius + 3, y - 2 * radius - 4
    road = ground((0, y + 44), (near, y), (near, bed + 8), (x, bed), (far, bed + 8), (far, y - 10), (far + 8, y - 12))
    loft = y + rng.randint(75, 90)
    tower = block(0, loft - 5, 36, loft), block(58, y + 45, 63, 256)
    target = ground((far + 8, y - 14), (256, y - 30))
    return Sketch(ball(34, loft + 9.1, 9), target, [road, *tower], idea=[(22, loft + 45, 11), (x, y + 5, radius)])


@template("Piggyback", balls=2, hint="No ball is tall enough for this well. Stack two.")
def piggyback(rng: Random) -> Sketch:
    """The hole in this road is a deep one."""
    x, y, radius = rng.randint(125, 150), rng.randint(110, 135), rng.randint(19, 24)
    near, far, bed = x - radius - 3, x + radius + 3, y - 4 * radius - 2
    top, edge = (0, y + 36), (near, y)
    road = ground(top, edge, (near, bed), (far, bed), (far, y - 10), (far + 8, y - 12))
    roof = polygon([(0, y + 58), (near, y + 22), (near, 256), (0, 256)])
    idea = [(x, bed + radius + 4, radius), (x, y + 5, radius)]
    return Sketch(ball_on(top, edge, 10, 9), ground((far + 8, y - 14), (256, y - 45)), [road, roof], idea)


@template(
    "Doorstop", balls=2, hint="A tiny ball fits in the loft. A huge one, leaning on the wall, holds the hatch open."
)
def doorstop(rng: Random) -> Sketch:
    """The cellar hatch shuts by itself, and the green ball is too light to open it."""
    x, y, height = rng.randint(50, 70), rng.randint(60, 85), rng.randint(62, 76)
    loft = y + height
    hatch, pin = hinged((x + 97, y), 95, 60, block(26, 3.2, 60, 3.2 + rng.randint(36, 44)), degrees=5)
    house = (
        block(20, loft - 5, x + 24, loft),
        block(0, loft + 32, x + 29, loft + 37),
        block(x + 24, y + 6, x + 29, loft + 32),
    )
    others = [
        hatch,
        pin,
        stop_under(hatch, 45),
        stop_under(hatch, -35, degrees=34),
        *house,
        ground((0, y + 32), (x, y - 3)),
    ]
    idea = [(30, loft + 23, 8), (x + 60, y + 50, 28)]
    return Sketch(ball(21, loft + 7.1, 7), ground((x, 4), (256, 30)), others, idea)


@template("Champagne", balls=2, hint="One ball is the shot and the other the charge. Pop the cork from below.")
def champagne(rng: Random) -> Sketch:
    """The green ball corks the only way into the box."""
    x, y = rng.randint(112, 165), rng.randint(40, 58)
    cork, sill = x - 56, y + rng.randint(46, 54)
    arm, pin = hinged((x, y), 70, 66, post(-68.5, 6), degrees=10)
    left = polygon([(cork - 46, sill - 16), (cork - 22, sill - 22), (cork - 9, sill - 4)])
    right = polygon([(cork + 22, sill - 22), (cork + 22, sill + 8), (cork + 8.5, sill + 3)])
    roof = ramp((cork - 49, sill + 76), (cork + 24, sill + 11))
    stops = stop_under(arm, -25), stop_under(arm, 45, degrees=-4)
    others = [arm, pin, *stops, left, right, roof, ground((0, 36), (x, 1), (256, 36))]
    target = block(cork - 51, sill - 17, cork - 46, sill + 74)
    return Sketch(ball(cork - 1.9, sill + 3.7, 10.4), target, others, idea=[(cork, y + 6, 9), (x + 52, 218, 29)])


TWO_BALLS = (rendezvous, tower_bridge, piggyback, dead_weight, mind_the_gap, doorstop, champagne, carom)
