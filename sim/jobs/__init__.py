"""Background work in spawned processes: one job with progress and cancel, or a map over all cores."""

from .job import Job, keep_warm
from .messages import Failure, WorkerError
from .pool import core_count, parallel_map, threaded_map, warm_pool

__all__ = ["Failure", "Job", "WorkerError", "core_count", "keep_warm", "parallel_map", "threaded_map", "warm_pool"]
