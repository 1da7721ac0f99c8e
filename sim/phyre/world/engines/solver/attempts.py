"""Whole attempts: building a world, playing it to a verdict, and keeping its frames.

`program.py` compiles the public functions here for Python to call.
"""

from typing import Any

from ...physics import MAX_STEPS, TOUCH_STEPS
from . import shapes, stepping
from .compiling import inlined, merged
from .constants import PX_PER_M
from .contacts import place_in_world
from .motion import stored_frame, wake
from .pairs import boxes_overlap
from .records import NONE, STEPS_PER_TRAIL_ROW, Plan, Trail, World
from .vectors import scaled

_UNDECIDED, _SOLVED, _UNSOLVED = 0, 1, -1


def build(world: World, plan: Plan, goal_a: int, goal_b: int) -> None:
    """Adds a plan's bodies to an empty world, and names the two that must touch, if any."""
    world.tally[0].goal_a, world.tally[0].goal_b = goal_a, goal_b
    shape = corner = 0
    for body in range(len(plan.angles)):
        shapes.begin_body(world, plan.positions_px[body], plan.angles[body], plan.are_dynamic[body])
        for _ in range(plan.shape_counts[body]):
            if plan.corner_counts[shape]:
                shapes.add_polygon(world, plan.corners_px[corner : corner + plan.corner_counts[shape]])
            else:
                shapes.add_circle(world, plan.radii_px[shape])
            shape, corner = shape + 1, corner + plan.corner_counts[shape]
        shapes.finish_body(world)


def restart(world: World, snapshot: World, balls_px: Any) -> None:
    """Makes `world` a copy of `snapshot`, and adds the player's balls, given as rows of x, y and radius."""
    tally = snapshot.tally[0]
    world.tally[0] = tally
    for number in range(tally.body_count):
        world.bodies[number] = snapshot.bodies[number]
    for row in range(tally.dynamic_count):
        world.dynamic[row] = snapshot.dynamic[row]
    for number in range(tally.shape_count):
        world.shapes[number] = snapshot.shapes[number]
    for number in range(tally.pair_count):
        world.pairs[number] = snapshot.pairs[number]
    for ball in range(len(balls_px)):
        shapes.add_ball(world, complex(balls_px[ball, 0], balls_px[ball, 1]), balls_px[ball, 2])


def push(world: World, row: int, change_m_s: complex, change_rad_s: float) -> None:
    """Changes the velocity and the spin of the dynamic body in a row, and wakes it."""
    body = world.bodies[world.dynamic[row]]
    body.velocity += change_m_s
    body.spin += change_rad_s
    wake(body)


def read_state(world: World, state: Any) -> None:
    """Writes a row for each dynamic body: x and y in pixels, the angle, and their rates of change."""
    for row in range(world.tally[0].dynamic_count):
        body = world.bodies[world.dynamic[row]]
        position_px, velocity_px_s = scaled(PX_PER_M, body.origin), scaled(PX_PER_M, body.velocity)
        state[row, 0], state[row, 1], state[row, 2] = position_px.real, position_px.imag, body.angle
        state[row, 3], state[row, 4], state[row, 5] = velocity_px_s.real, velocity_px_s.imag, body.spin


@inlined
def _read_contacts(world: World, contacts: Any, count: int) -> int:
    """Writes, from row `count` on, the frame, two bodies and place of each point that fits. Counts those that don't."""
    tally = world.tally[0]
    for number in range(tally.pair_count - 1, -1, -1):
        pair = world.pairs[number]
        frame_a, frame_b = stored_frame(world.bodies[pair.body_a]), stored_frame(world.bodies[pair.body_b])
        for index in range(pair.point_count):
            if count < len(contacts):
                place_px = scaled(PX_PER_M, place_in_world(pair, index, frame_a, frame_b)[1])
                contacts[count, 0] = tally.frame
                contacts[count, 1], contacts[count, 2] = min(pair.body_a, pair.body_b), max(pair.body_a, pair.body_b)
                contacts[count, 3], contacts[count, 4] = place_px.real, place_px.imag
            count += 1
    return count


@inlined
def _forget_visits(world: World) -> None:
    for row in range(world.tally[0].dynamic_count):
        body = world.bodies[world.dynamic[row]]
        for number in range(body.first_shape, body.end_shape):
            shape = world.shapes[number]
            shape.visited_low, shape.visited_high = shape.loose_low, shape.loose_high


@inlined
def _extend_trail(world: World, trail: Trail) -> None:
    """Adds the last step to a trail whose flags began as False."""
    tally = world.tally[0]
    row, column = (tally.frame - 1) // STEPS_PER_TRAIL_ROW, 0
    trail.had_impact[row] |= tally.had_impact
    trail.woke_after_impact[row] |= tally.woke_after_impact
    for number in range(tally.shape_count):
        shape = world.shapes[number]
        if world.bodies[shape.body].is_dynamic:
            trail.boxes[row, column, 0], trail.boxes[row, column, 1] = shape.visited_low, shape.visited_high
            column += 1
    if tally.frame % STEPS_PER_TRAIL_ROW == 0:
        _forget_visits(world)


def play(
    world: World,
    last_frame: int,
    enough_touch_steps: int,
    stride: int,
    states: Any,
    touch_steps: Any,
    contacts: Any,
    trail: Trail,
) -> tuple[int, int]:
    """Steps until `last_frame`, or until the goal bodies have touched for long enough.

    Frames 1, 1 + stride and so on go into `states` and `touch_steps` while those have room. `contacts` and `trail` are
    filled in too, unless they have no rows. Returns how many frames were kept, and how many points there were.
    """
    tally, kept, contact_count = world.tally[0], 0, 0
    steps_to_next = -tally.frame % stride + 1
    while tally.frame < last_frame and tally.touch_steps < enough_touch_steps:
        stepping.step(world)
        steps_to_next -= 1
        if steps_to_next == 0 and kept < len(states):
            read_state(world, states[kept])
            touch_steps[kept] = tally.touch_steps
            kept, steps_to_next = kept + 1, stride
        if len(contacts):
            contact_count = _read_contacts(world, contacts, contact_count)
        if len(trail.boxes):
            _extend_trail(world, trail)
    return kept, contact_count


@inlined
def _verdict(world: World) -> int:
    """The attempt's verdict, as soon as nothing can change it."""
    tally = world.tally[0]
    if tally.frame - tally.touch_steps + TOUCH_STEPS > MAX_STEPS:
        return _UNSOLVED
    if tally.touch_steps >= TOUCH_STEPS:
        return _SOLVED
    if stepping.is_at_rest(world):
        return _SOLVED if tally.touch_steps else _UNSOLVED
    return _UNDECIDED


@merged
def _keeps_off_trail(world: World, trail: Trail, last_frame: int) -> bool:
    """Plays balls among a task's static bodies alone. Returns whether its dynamic bodies would never notice them.

    A trail ends where the task comes to rest, so its last row stands for all later steps.
    """
    tally, last_row = world.tally[0], len(trail.boxes) - 1
    for frame in range(last_frame):
        row = min(frame // STEPS_PER_TRAIL_ROW, last_row)
        _forget_visits(world)
        is_resting = stepping.is_at_rest(world)
        if not is_resting:
            stepping.step(world)
            # A static body remembers the time of its last impact, and could pass that on to a body that wakes.
            if tally.had_impact and trail.had_impact[row] and (tally.woke_after_impact or trail.woke_after_impact[row]):
                return False
        for number in range(tally.shape_count - tally.dynamic_count, tally.shape_count):
            ball = world.shapes[number]
            for column in range(trail.boxes.shape[1]):
                low, high = trail.boxes[row, column, 0], trail.boxes[row, column, 1]
                if boxes_overlap(ball.visited_low, ball.visited_high, low, high):
                    return False
        if is_resting and row == last_row:
            break
    return True


@inlined
def _take_turn(world: World, attempt: int, waiting: int, start: World, balls_px: Any, verdicts: Any) -> tuple[int, int]:
    """If a world's attempt is decided, notes that and starts the next undecided one from `waiting` on.

    Returns the world's attempt, or NONE if none is left, and the first that still waits.
    """
    while attempt == NONE or _verdict(world) != _UNDECIDED:
        if attempt != NONE:
            verdicts[attempt] = _verdict(world)
        while waiting < len(verdicts) and verdicts[waiting] != _UNDECIDED:
            waiting += 1
        if waiting == len(verdicts):
            return NONE, waiting
        attempt, waiting = waiting, waiting + 1
        restart(world, start, balls_px[attempt])
    return attempt, waiting


def judge(
    first: World,
    second: World,
    start: World,
    statics: World,
    trail: Trail,
    last_frame: int,
    is_trail_solved: bool,
    balls_px: Any,
    verdicts: Any,
) -> None:
    """Plays each attempt of (attempts, balls, 3) on from `start`, and writes 1 if it solves the task, and else -1.

    `verdicts` begins as zeros, and the first two worlds are room to work in. If the trail has rows, an attempt whose
    balls keep off it until `last_frame` gets the trail's own verdict.
    """
    for attempt in range(len(balls_px) if len(trail.boxes) else 0):
        restart(first, statics, balls_px[attempt])
        if _keeps_off_trail(first, trail, last_frame):
            verdicts[attempt] = _SOLVED if is_trail_solved else _UNSOLVED
    in_first, in_second, waiting = NONE, NONE, 0
    while True:
        in_first, waiting = _take_turn(first, in_first, waiting, start, balls_px, verdicts)
        in_second, waiting = _take_turn(second, in_second, waiting, start, balls_px, verdicts)
        if in_first != NONE and in_second != NONE:
            stepping.step_both(first, second)
        elif in_first != NONE or in_second != NONE:
            stepping.step(first if in_second == NONE else second)
        else:
            return
