"""What the names of a model's tensors say: which part of an observation they are, and which output renews a state."""

import re
from collections.abc import Collection, Iterable

# Words that tell a state before a step from the same state after it.
_TENSES = re.compile(
    r"ins?|inputs?|prev|previous|old|past|last|init|initial|current|outs?|outputs?|next|new|present|updated|final"
)
_SYNONYMS = {"hidden": "h", "cell": "c", "states": "state"} | {
    a + b: a for a in "hc" for b in ("n", "x", "t", "in", "out")
}


def words_of(name: str) -> list[str]:
    """`obs.goalLidar:0` has the words obs, goal, lidar and 0."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+", name)]


def keys_in(name: str, keys: Collection[str]) -> list[str]:
    """The keys that a name holds, less those inside a longer one. Whole words count before parts of words."""
    if name in keys:
        return [name]
    for gap in (" ", ""):
        texts = {text: gap.join(["", *words_of(text), ""]) for text in (name, *keys)}
        found = [key for key in keys if texts[key].strip() and texts[key] in texts[name]]
        if found:
            return [key for key in found if not any(texts[key] in texts[it] != texts[key] for it in found)]
    return []


def partners_of(name: str, outputs: Iterable[str]) -> list[str]:
    """The outputs named as the next value of an input: h_in and h_out, h0 and hn, state and next_state, h.1 and h."""
    others = [output for output in outputs if _stem(output, True) not in (["action"], ["actions"])]
    for is_loose in (False, True):
        stem = _stem(name, is_loose)
        if not all(map(str.isdigit, stem)) and (
            found := [output for output in others if _stem(output, is_loose) == stem]
        ):
            return found
    return []


def _stem(name: str, is_loose: bool) -> list[str]:
    words = [_SYNONYMS.get(word, word) for word in words_of(name) if not _TENSES.fullmatch(word)]
    if not is_loose:
        return words
    words = [word for word in words if not word.isdigit() and word not in ("n", "t")]
    return [word for word in words if word not in ("state", "lstm", "gru", "rnn")] or words
