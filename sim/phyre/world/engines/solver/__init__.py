"""A rigid-body solver that gives the same poses as `phyre` 0.2.2, to the last bit. numba compiles it.

The method is Erin Catto's, from Box2D (zlib licence) as of May 2018. The sine's coefficients are Arm's, from Optimized
Routines (MIT licence). It covers only PHYRE's worlds: circles and convex polygons of one material, with no joints.

Every number is a float32, and the order of operations is part of the result: regrouping a sum changes trajectories. In
numba a Python float beside a float32 makes a float64, so every constant passes through `single`. Lengths are metres.

`stepping.py` has the outline of a step, and is the place to start reading.
"""
