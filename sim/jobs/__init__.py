"""Background work in spawned processes: one job with progress and cancel, or a map over all cores."""

from .job import Job, keep_ready, keep_warm
from .messages import Failure, WorkerError
from .pool import core_count, frugal_map, parallel_map, threaded_map, warm_pool
from .thread_job import ThreadJob

__all__ = [
    "Failure",
    "Job",
    "ThreadJob",
    "WorkerError",
    "core_count",
    "frugal_map",
    "keep_ready",
    "keep_warm",
    "parallel_map",
    "threaded_map",
    "warm_pool",
]
