"""The built-in templates for one ball. Each docstring is shown to the player, so it gives nothing away."""

from random import Random

from ..world.bodies import ball, jar, polygon
from .parts import ball_on, block, ground, hinged, post, ramp, stop_under, weld
from .templates import Sketch, template


@template("First nudge", hint="Drop your ball on the green one, a little off centre.")
def nudge(rng: Random) -> Sketch:
    """Knock the green ball off its perch."""
    x, height, radius = rng.randint(80, 150), rng.randint(50, 90), rng.randint(20, 27)
    perch = polygon([(x - 12, 6), (x + 12, 6), (x + 1.5, height), (x - 1.5, height)])
    green = ball(x, height + radius + 0.1, radius)
    return Sketch(green, block(0, 0, 256, 6), [perch], idea=[(x - 22, 200, 16)])


@template("Bank shot", hint="A slope turns a fall into a roll. Your ball has to fit under the roof.")
def bank_shot(rng: Random) -> Sketch:
    """The green ball shelters under a roof."""
    y, mouth, clearance = rng.randint(50, 90), rng.randint(95, 120), rng.randint(28, 36)
    edge = mouth + 85
    land = ground((0, y + 60), (mouth - 55, y + 14), (mouth - 20, y), (edge - 30, y), (edge, y + 5))
    roof = weld(
        block(mouth, y + clearance, edge + 8, y + clearance + 5), block(mouth, y + clearance + 5, mouth + 5, 256)
    )
    green = ball(edge - 34, y + 9.1, 9)
    return Sketch(green, block(edge, 0, 256, 8), [land, roof], idea=[(22, y + 100, 11)])


@template("Dominoes", hint="Each domino can topple a taller one. Clip the smallest on its far side.")
def dominoes(rng: Random) -> Sketch:
    """Lay the tall green domino against the purple block."""
    x, y, growth = rng.randint(50, 75), rng.randint(25, 70), rng.uniform(1.24, 1.32)
    heights = [round(28 * growth**index) for index in range(5)]
    xs = [x + round(0.55 * sum(heights[:index])) for index in range(5)]
    *row, green = (block(at - 2, y + 0.1, at + 2, y + h, dynamic=True) for at, h in zip(xs, heights, strict=True))
    eave, ridge = (xs[1] - 3, y + heights[1] + 16), (xs[4] + 6, y + heights[4] + 14)
    roof = [ramp(eave, ridge), block(eave[0] - 2, eave[1] - 5, eave[0] + 3, 256), ramp(ridge, (256, ridge[1]))]
    target = block(xs[4] + 36, y, xs[4] + 56, y + 22)
    return Sketch(green, target, [*row, *roof, block(0, 0, 256, y)], idea=[(x - 12, y + 80, 15)])


@template("Bodyguard", hint="Stand in the boulder's way. A light ball only passes the blow on.")
def bodyguard(rng: Random) -> Sketch:
    """The green ball lands safely, but a boulder is on its way."""
    y, seat, radius = rng.randint(30, 70), rng.randint(185, 205), rng.randint(16, 20)
    top, foot = (0, y + 95), (85, y + 18)
    valley = ground(top, foot, (115, y + 3), (145, y), (seat - 9, y + 10))
    green = ball(seat, y + 150, 9)
    target, column = block(seat - 9, y + 5, seat + 9, y + 10), block(seat - 9, 0, seat + 9, y + 5)
    return Sketch(green, target, [valley, column, ball_on(top, foot, 24, radius)], idea=[(140, y + 32, 27)])


@template("Lever", hint="A light ball will not lift the gate. Put a heavy one in the pan.")
def lever(rng: Random) -> Sketch:
    """A gate holds the green ball back."""
    x, y, weight = rng.randint(135, 160), rng.randint(110, 140), rng.randint(10, 22)
    fittings = block(-85, -34, -79, -3.2), block(-85, 3.2, -60, 3.2 + weight), post(24, 16), post(78.5, 22)
    gate, pin = hinged((x, y), 85, 80, *fittings)
    top, foot = (0, y - 34.2 + 0.25 * (x - 85)), (x - 25, y - 49.2)
    roof = ramp((0, top[1] + 28), (x - 93, y - 4))
    others = [gate, pin, stop_under(gate, 60, degrees=-20), ground(top, foot), roof]
    return Sketch(ball_on(top, foot, x - 97, 8), block(foot[0], 0, 256, 8), others, idea=[(x + 52, y + 60, 22)])


@template("Last drop", hint="The jar has to lie down. Drop a ball just inside its rim, on the downhill side.")
def tipping_jar(rng: Random) -> Sketch:
    """The green ball sits at the bottom of a jar."""
    x, y, height = rng.randint(70, 100), rng.randint(85, 120), rng.randint(48, 58)
    edge = x + 95
    hill = ground((x - 5, y), (x + 5, y), (x + 5, y - 12), (edge, y - 40))
    others = [jar(x, y + 2.5, height), hill]
    return Sketch(ball(x, y + 12, 7), block(edge, 0, 256, 8), others, idea=[(x + 22, y + 105, 14)])


@template("Bridge", hint="Your ball can be part of the road. Its top should be level with the edges.")
def bridge(rng: Random) -> Sketch:
    """The road has a hole in it."""
    x, y, radius = rng.randint(115, 150), rng.randint(70, 120), rng.randint(17, 26)
    near, far, bed = x - radius - 3, x + radius + 3, y - 2 * radius - 4
    top, edge = (0, y + 34), (near, y)
    road = ground(top, edge, (near, bed + 5), (x, bed), (far, bed + 5), (far, y - 10), (far + 8, y - 12))
    roof, target = ramp((0, y + 60), (near - 20, y + 33)), ground((far + 8, y - 14), (256, y - 35))
    return Sketch(ball_on(top, edge, 10, 9), target, [road, roof], idea=[(x, y + 5, radius)])


@template("Wedge", hint="The crate will not budge from above. Hammer the wedge home.")
def wedge(rng: Random) -> Sketch:
    """Shift the green crate off its ledge."""
    x, y, side = rng.randint(50, 110), rng.randint(60, 80), rng.randint(38, 44)
    top, start = y + side, x + 8.2
    spike = polygon([(x + 0.1, top - 24), (x + 28.1, top + 60), (x + 0.1, top + 60)], dynamic=True)
    edge = start + side / 2 + rng.randint(13, 16)
    land = ground((x - 8, top + 20), (x, top + 20), (x, 4), (x + 16, 4), (x + 16, y), (edge, y))
    crate = block(start, y + 0.1, start + side, top, dynamic=True)
    return Sketch(crate, block(edge, 0, 256, 8), [spike, land], idea=[(x + 10, 226, 25)])


@template("Pit prop", hint="Not every ball has to fall. Stand one under the drawbridge.")
def prop(rng: Random) -> Sketch:
    """The drawbridge drops before the green ball gets there."""
    x, y, radius = rng.randint(85, 110), rng.randint(100, 140), rng.randint(20, 27)
    leaf, pin = hinged((x, y), 0, 88)
    top, edge = (0, y + 42), (x + 4, y + 15)
    bed, far = y - 2 * radius - 16, x + 92
    dish = (x + 25, bed + 6), (x + 56, bed), (far, bed + 6)
    land = ground(*dish, (far, y - 24), (far + 8, y - 26))
    others = [leaf, pin, land, ramp(top, edge), ramp((0, y + 66), (x + 4, y + 39))]
    target = ground((far + 8, y - 28), (256, y - 40))
    return Sketch(ball_on(top, edge, 10, 8), target, others, idea=[(x + 56, bed + radius + 2, radius)])


@template("Kickstand", hint="Only the stick holds the trapdoor shut. Send a ball flying at it.")
def kickstand(rng: Random) -> Sketch:
    """The green ball is locked in a box."""
    x, y, length = rng.randint(25, 45), rng.randint(140, 170), rng.randint(60, 75)
    door, pin = hinged((x, y), 0, 70)
    foot = y - 3.4 - length
    stick = block(x + 62, foot + 0.1, x + 66, y - 3.4, dynamic=True)
    box = weld(
        block(x + 12, y + 5, x + 17, y + 32),
        block(x + 12, y + 32, x + 75, y + 37),
        block(x + 70, y + 5, x + 75, y + 32),
    )
    chute = ground(
        (x + 60, foot),
        (x + 68, foot),
        (x + 68, 12),
        (x + 115, 12),
        (x + 115, foot + 12),
        (x + 145, foot + 12),
        (x + 175, foot + 28),
        (256, foot + 75),
    )
    return Sketch(
        ball(x + 42, y + 12.3, 9), block(0, 0, x + 60, 8), [door, pin, stick, box, chute], idea=[(232, 215, 16)]
    )


@template("Hammer", hint="The hammer swings right round. Tip it away from the purple side.")
def hammer(rng: Random) -> Sketch:
    """A hammer balances above the green ball."""
    x, y, length = rng.randint(85, 105), rng.randint(125, 140), rng.randint(58, 68)
    head, pin = hinged((x, y), 0, length - 16, block(length - 16, -13, length, 13), degrees=90)
    tee = y - length - 4
    fence = x + rng.randint(58, 68)
    others = [head, pin, ground((x - 4, tee), (x + 4, tee)), block(fence, 0, fence + 5, tee - 28)]
    return Sketch(ball(x, tee + 8.1, 8), block(fence + 5, 0, 256, 8), others, idea=[(x + 19, y + length + 25, 10)])


@template("Catapult", hint="Drop a heavy ball from high up on the free end. Its size sets the range.")
def catapult(rng: Random) -> Sketch:
    """Get the green ball over the wall."""
    x, y = rng.randint(62, 76), rng.randint(44, 54)
    wall, height = rng.randint(160, 180), rng.randint(95, 125)
    arm, pin = hinged((x, y), 56, 52, post(-54.5, 8), post(-36, 6), degrees=-20)
    ((green_x, green_y),) = arm.to_scene([(-44.6, 10.3)])
    others = [arm, pin, stop_under(arm, -40), block(wall, 0, wall + 5, height)]
    green = ball(round(green_x, 3), round(green_y, 3), 7)
    return Sketch(green, block(wall + 5, 0, 256, 8), others, idea=[(x + 42, 215, 22)])
