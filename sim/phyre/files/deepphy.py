"""DeepPHY's `summary_results.json`: its settings, then each task with a language model's attempts at it."""

from ...core.errors import InputError, at_place
from ...core.sources import RecordSource, SourceRecord
from ...exchange.read.values import as_list

UNREADABLE = "is unreadable"  # The key of a record with no action. A file's own keys never have a space.
_HISTORY = "attempt_history"
_BAD_FORMAT = "INVALID_ACTION_FORMAT"
_OUR_KEYS = {"attempt_number": "attempt", "parsed_action": "action", "simulation_status": "status"}


def recognises(source: RecordSource) -> bool:
    return any(_HISTORY in record.values for record in source.records[:100])


def attempts_in(source: RecordSource) -> RecordSource:
    """A record for each attempt, with the keys of a plain log. `vlm_response` and the like go on to become extras."""
    model, records = None, []
    for task in source.records:
        model = task.values.get("model", model)
        with at_place(source.name, task.place):
            history = as_list(_HISTORY, task.values.get(_HISTORY) or [])
            if not all(isinstance(attempt, dict) for attempt in history):
                raise InputError(f"{_HISTORY} must hold an object for each attempt. Check that it is DeepPHY's file.")
        for number, attempt in enumerate(history, 1):
            values = {"attempt": number} | {_OUR_KEYS.get(key, str(key)): value for key, value in attempt.items()}
            values |= {"task_id": task.values.get("seed"), "agent": model}
            if values.get("action") in (None, []) or values.get("status") == _BAD_FORMAT:
                values |= {"action": None, "status": None, UNREADABLE: True}
            records.append(SourceRecord(f"{task.place}, attempt {number}", values))
    return RecordSource(source.name, records)
