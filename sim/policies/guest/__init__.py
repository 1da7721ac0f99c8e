"""The policy's side of the host: importing a policy, calling it, and answering over a pipe.

It runs in the user's interpreter too, so it needs only Python 3.8 and NumPy, and imports nothing else of Playhead's.
"""
