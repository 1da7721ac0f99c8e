"""What Playhead can do, with no terminal and no window. The commands, the window and Python all call these.

An operation is a generator function under `@operation` (see `calling.py`). It takes one request, yields `Progress`, and
returns one result. Requests and results are frozen, keyword-only dataclasses of plain data. It never prints:

- a warning for the user is `yield note(text)`;
- a result that is ready early, such as one run of many, is `yield Progress(done, total, partial=record)`;
- bad input is an `InputError`.

`encoding.py` turns any result into JSON, and `outputs.py` says what may be overwritten. Nothing is imported here, so
that a command loads only the operation that it runs.
"""
