"""The words that runs store: actors, keys and labels."""

HUMAN = "human"
EXPERIMENT = "experiment"  # Acts where a trial forces an action that no agent chose.
UNKNOWN_ACTOR = "unknown"
FAILURES_JOINED_BY = " + "
ACTORS = "actors"  # The key of a run's info that holds its turns.
INFO_PREFIX = "info/"  # Starts the name of an extra that the scene reported, and not the agent.
FLOAT32_ACTION = "float32_action"  # A column of frames: whether the action that led to each was given in float32.
MEMORY_WIPES = "memory_wipes"  # The key of a run's info that lists the steps before which its agent was reset.
SAVED_DIAGNOSIS = "saved_diagnosis"  # The key of a first run's info that holds its recording's diagnosis.
SAVED_ANSWER = "saved_answer"  # The key of a branch's info that holds its part of an answer of `whatif`.
SAVED_RECORDS = (SAVED_DIAGNOSIS, SAVED_ANSWER)  # Only Playhead reads these, so no list of runs shows them.
MISMATCH = "mismatch"  # The kind of marker that says where a replay stops matching.

# Labels that shared code reads. Scenes add their own for departures from an original.
APPROXIMATE = "approximate"  # Continues from a state that another simulator recorded.
IMPORTED_STATES = "imported states"  # Shows states that another simulator recorded.
RECONSTRUCTED = "reconstructed"  # Rebuilt from observations. It has no states of its own.
REPLAY_DIFFERS = "replay differs"  # Shows its file's rewards and costs, which our replay of its actions does not earn.
NO_REWARDS = "no rewards recorded"  # With the above: its rewards are NaN from where the replay differs.
OTHER_RULES = "other rules"  # Starts the label of a run that was recorded under rules which we lack.
EDITED = "edited"
ASSISTED = "assisted"
AGENT_CAVEAT = "agent: "  # Starts a label that says how the agent played otherwise than it was trained.
INPUTS_REPLACED = f"{AGENT_CAVEAT}some inputs replaced"
UNDER_CONDITION = f"{AGENT_CAVEAT}with "  # Starts the label of a diagnosis's run, as in "with gyro blinded".
MEMORY_WIPED = AGENT_CAVEAT + "memory wiped"
