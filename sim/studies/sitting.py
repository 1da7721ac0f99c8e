"""One participant's way through a study: the limits, the clocks, and writing each attempt as it ends.

While a ball is still falling, the buttons and the clock behave alike for a solution and a miss, and whoever cuts a
solution short is shown its end. Branches that are added to a participant's recording count for nothing.
"""

import copy
import datetime
import functools
from typing import Self

from filelock import FileLock, Timeout

from ..core.errors import InputError
from ..core.run import Run
from ..core.sharing.cleaner import for_sharing
from ..core.system.files import make_folder, write_error
from ..core.system.writes import Submit, Write
from ..recordings.changes import copy_to_write
from ..recordings.writer import RecordingWriter
from . import results
from .design import Item, Study
from .results import Attempt, Standing

_SAVE_CLOCKS_EVERY_S = 2.0  # The most time that a kill gives back.


class Sitting:
    """It needs no window, and reads no clock: its owner says how much time has passed.

    Attributes:
        items: The scenes, in this participant's order.
        runs: Their attempts at the present scene.
        problem: Why the last write failed, or "". What is unwritten waits for `save`.
        submit: Has each write done. A window gives its own, which does them in the background.
    """

    def __init__(self, study: Study, participant: str) -> None:
        """Refuses a study whose rules have changed since anyone began, and a folder that cannot be written."""
        self.study, self.participant = study, results.participant_id(participant)
        self.items = study.order_for(self.participant)
        self.folder = results.folder_of(study, self.participant)
        self.runs: list[Run] = []
        self.problem = ""
        self.submit: Submit = Write.now
        self._is_writing = self._is_save_due = False
        self._unwritten: list[Run] = []
        self._first_move_s: float | None = None
        self._saved_at_s = 0.0
        self._lock = FileLock(self.folder / "in-use.lock", timeout=0, thread_local=False)
        others = sorted(study.folder.glob(f"participants/*/{results.STANDING_NAME}"))
        if others:  # One is enough, since each was checked against those before.
            results.read_standing(study, others[0].parent)
        make_folder(self.folder)
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"{self.participant} is taking this study in another window. Close that first.") from None
        except OSError as error:
            raise write_error(self.folder, error) from error
        try:
            self._resume()
        except BaseException:
            self._lock.release()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.problem or self.standing.elapsed_s != self._saved_at_s:
            self.save()
        self._lock.release()

    @property
    def is_complete(self) -> bool:
        return self.standing.done >= len(self.items)

    @property
    def item(self) -> Item:
        return self.items[self.standing.done]

    @property
    def left_s(self) -> float | None:
        """None with no limit."""
        limit_s = self.study.design.seconds
        return max(limit_s - self.standing.elapsed_s, 0.0) if limit_s else None

    @property
    def ending(self) -> str:
        """Why the present scene takes no more attempts: solved, attempts or time. "" while it does."""
        if any(run.outcome == "solved" for run in self.runs):
            return "solved"
        return self.spent_limit

    @property
    def spent_limit(self) -> str:
        """The ending that the present scene would have if no attempt had solved it."""
        if len(self.runs) >= self.study.design.attempts:
            return "attempts"
        return "time" if self.left_s == 0 else ""

    @property
    def may_leave(self) -> bool:
        return bool(self.ending) or self.item.is_practice or self.study.design.may_skip

    @property
    def is_under_way(self) -> bool:
        return self._first_move_s is not None

    @property
    def unwritten_count(self) -> int:
        return len(self._unwritten)

    def pass_time(self, seconds: float, *, is_watching: bool = False) -> None:
        """Time spent watching an attempt play out counts against the limit, but is not thinking time.

        The clock runs on while a solution plays out, since by stopping it would tell that it is one.
        """
        if self.spent_limit if is_watching else self.ending:
            return
        self.standing.elapsed_s += seconds
        if not (is_watching or self.is_under_way):
            self.standing.thinking_s += seconds
        if self.left_s == 0 or self.standing.elapsed_s - self._saved_at_s >= _SAVE_CLOCKS_EVERY_S:
            self.save()

    def begin_attempt(self) -> None:
        """Call at the first move."""
        if self._first_move_s is None:
            self._first_move_s = self.standing.elapsed_s

    def end_attempt(self, run: Run) -> None:
        """Writes the run, finished or not. One that was under way when time ran out is the last to be taken."""
        if self.ending and not self.is_under_way:
            raise InputError("This scene takes no more attempts. Go on to the next.")
        standing = self.standing
        playing_s = 0.0 if self._first_move_s is None else standing.elapsed_s - self._first_move_s
        times_s = (round(each, 3) for each in (standing.thinking_s, playing_s, standing.elapsed_s))
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        self.runs.append(run)
        Attempt(self.item.place, len(self.runs), *times_s, ended_at=now).stamp(run)
        run.name = f"{self.participant}, {'practice' if self.item.is_practice else 'attempt'} {len(self.runs)}"
        standing.attempts, standing.thinking_s, self._first_move_s = len(self.runs), 0.0, None
        self._unwritten.append(copy_to_write(run))
        self.save()

    def leave_scene(self) -> None:
        if not self.may_leave:
            raise InputError("This study lets nobody skip a scene. Use up its attempts or its time.")
        self.standing = Standing(self.participant, self.standing.rules, self.standing.done + 1)
        self.runs, self._first_move_s = [], None
        self.save()

    def save(self) -> None:
        """Writes the attempts and the standing. If a write is under way, that happens once it has ended."""
        self._saved_at_s, self._is_save_due = self.standing.elapsed_s, self._is_writing
        if not self._is_writing:
            self._is_writing = True
            work = functools.partial(self._write, list(self._unwritten), copy.copy(self.standing))
            self.submit(Write(work, self._end_write, lambda error: self._end_write((0, str(error)))))

    def _write(self, attempts: list[Run], standing: Standing) -> tuple[int, str]:
        """Returns how many attempts it wrote, and why it failed or "".

        The attempts go first, so that the standing never tells of one that is not on the disk.
        """
        count = 0
        try:
            if attempts:
                RecordingWriter(self.folder / results.ATTEMPTS_NAME).append(*map(for_sharing, attempts))
                count = len(attempts)
            results.write_standing(standing, self.folder)
        except InputError as error:
            return count, str(error)
        return count, ""

    def _end_write(self, outcome: tuple[int, str]) -> None:
        count, self.problem = outcome
        del self._unwritten[:count]
        self._is_writing = False
        if self._is_save_due:
            self.save()

    def _resume(self) -> None:
        has_begun = self.folder in results.participant_folders(self.study)
        fresh = Standing(self.participant, self.study.design.rules)
        self.standing = standing = results.read_standing(self.study, self.folder) if has_begun else fresh
        made = [] if self.is_complete else results.read_attempts(self.folder, self.item.place)
        self.runs = [run for _, run in made]
        for run in self.runs:  # The file is made to be copied to other machines, so it has no scene file's path.
            if run.spec.setup_json == self.item.spec.setup_json:
                run.spec = self.item.spec
        if len(made) > standing.attempts:  # Killed between the two writes.
            standing.attempts, standing.elapsed_s, standing.thinking_s = len(made), made[-1][0].elapsed_s, 0.0
        results.write_standing(standing, self.folder)
