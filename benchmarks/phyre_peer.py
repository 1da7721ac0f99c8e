"""The real `phyre` 0.2.2 as a black box. It needs Python 3.9, so `Peer` runs this file in another interpreter."""

import json
import subprocess
import sys
import time
import zlib
from typing import Any


class Peer:
    def __init__(self, python: str) -> None:
        self._process = subprocess.Popen([python, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, task_id: str, tier: str, actions: list, **options: Any) -> dict:
        """The real package's `answer`."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps([task_id, tier, actions, options]), file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        if not reply:
            sys.exit("That interpreter could not run phyre. Give a Python 3.9 with phyre==0.2.2 and numpy<1.24.")
        return json.loads(reply)

    def close(self) -> None:
        self._process.communicate()


def grid_checksum(grid: Any) -> int:
    return zlib.crc32(grid.astype("uint8", order="C", copy=False))


def feature_checksum(features: Any) -> int:
    return zlib.crc32((features + 0).astype("float32").tobytes())  # Adding 0 drops the sign of a zero.


def answer(simulator: Any, index: int, actions: list, **options: Any) -> dict:
    """Statuses and CPU seconds on one task, with checksums of its start and of each attempt's frames."""
    start = time.process_time()
    results = [simulator.simulate_action(index, action, **{"need_images": False, **options}) for action in actions]
    cpu_s = time.process_time() - start
    objects = [result.featurized_objects for result in results]
    first_features = simulator.initial_featurized_objects[index].features
    return {
        "cpu_s": cpu_s,
        "statuses": [int(result.status) for result in results],
        "frames": [[] if result.images is None else list(map(grid_checksum, result.images)) for result in results],
        "features": [[] if each is None else list(map(feature_checksum, each.features)) for each in objects],
        "start": [grid_checksum(simulator.initial_scenes[index]), feature_checksum(first_features)],
    }


def serve() -> None:
    import phyre

    simulators = {}  # Each takes seconds to make, and 2 GB.
    for line in sys.stdin:
        task_id, tier, actions, options = json.loads(line)
        if tier not in simulators:
            simulators = {tier: phyre.initialize_simulator(sum(phyre.get_fold(f"{tier}_cross_template", 0), ()), tier)}
        index = simulators[tier].task_ids.index(task_id)
        print(json.dumps(answer(simulators[tier], index, actions, **options)), flush=True)


if __name__ == "__main__":
    serve()
