"""PHYRE's physical constants, which both engines follow."""

STEPS_PER_S = 60
PX_PER_M = 6.0
GRAVITY_M_S2 = 9.8
DENSITY_KG_M2 = 0.25
FRICTION = 0.5
RESTITUTION = 0.2
ANGULAR_DAMPING_PER_S = 0.01
VELOCITY_ITERATIONS = 15
BALL_TOUCH_PX = 0.1
MAX_STEPS = 1000
TOUCH_STEPS = 180  # For so many steps in a row the goal bodies must touch.

Contact = tuple[int, int, float, float]  # The lower body number, the higher, x and y.
