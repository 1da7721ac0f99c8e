"""The real `phyre` 0.2.2 as a black box. It needs Python 3.9, so `Peer` runs this file in another interpreter."""

import json
import subprocess
import sys
import time
import zlib
from typing import Any


class Peer:
    def __init__(self, python: str, ids_by_tier: dict) -> None:
        pipe = subprocess.PIPE
        self._process = subprocess.Popen([python, __file__], stdin=pipe, stdout=pipe, text=True)
        print(json.dumps(ids_by_tier), file=self._process.stdin)

    def ask(self, task_id: str, tier: str, actions: list, **options: Any) -> dict:
        """Statuses and CPU seconds; checksums of the first grid and, with `need_images`, of each attempt's."""
        assert self._process.stdin and self._process.stdout
        print(json.dumps([task_id, tier, actions, options]), file=self._process.stdin, flush=True)
        reply = self._process.stdout.readline()
        if not reply:
            sys.exit("That interpreter could not run phyre. Give a Python 3.9 with phyre==0.2.2 and numpy<1.24.")
        return json.loads(reply)

    def close(self) -> None:
        self._process.communicate()


def checksum(grid: Any) -> int:
    return zlib.crc32(grid.astype("uint8").tobytes())


def serve() -> None:
    import phyre

    ids_by_tier = json.loads(sys.stdin.readline())
    simulators = {tier: phyre.initialize_simulator(ids, tier) for tier, ids in ids_by_tier.items()}
    for line in sys.stdin:
        task_id, tier, actions, options = json.loads(line)
        simulator = simulators[tier]
        index, options = simulator.task_ids.index(task_id), {"need_images": False, **options}
        start = time.process_time()
        results = [simulator.simulate_action(index, action, **options) for action in actions]
        reply = {
            "cpu_s": time.process_time() - start,
            "statuses": [int(result.status) for result in results],
            "frames": [[] if result.images is None else list(map(checksum, result.images)) for result in results],
            "grid": checksum(simulator.initial_scenes[index]),
            "features": simulator.initial_featurized_objects[index].features[0].tolist(),
        }
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    serve()
