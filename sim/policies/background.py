"""An agent plays ahead in a job, so that the window never waits for it."""

from .. import registry
from ..core.errors import PlayheadError
from ..core.progress import Progress, Work
from ..core.run import Run, Step
from ..core.runner import Runner, restore_labels
from ..jobs import Failure, Job
from .host import PolicySpec, open_policy
from .playing import check_playable, check_wipeable, take_turns


class AgentPlay:
    """An agent plays on from a run's last frame, and `poll` extends that run in place. Nothing here blocks.

    Cancel it before you change the run yourself. Afterwards, `Runner.resume` brings a scene up to date.

    Attributes:
        error: Why the agent stopped early, with its traceback, or None.
        warning: Something about the policy that the user should see, or "".
        is_loaded: False while the policy is being imported.
    """

    def __init__(self, run: Run, policy: PolicySpec) -> None:
        check_playable(run)
        self.run = run
        self.error: Failure | None = None
        self.warning = ""
        self.is_loaded = False
        self._job = Job(f"{policy.name} plays", _finish_run, run, policy)

    @property
    def is_done(self) -> bool:
        return self._job.is_done

    def cancel(self) -> None:
        """Stops at once. The frames taken in so far stay."""
        self._job.cancel()

    def poll(self) -> bool:
        """Takes in the steps played since the last call. True if there were any."""
        if self.is_done:
            return False
        step_count = len(self.run.steps)
        self._job.poll()
        for news in self._job.take_partials():
            if isinstance(news, Step):
                self.run.append(news)
            else:
                self.is_loaded, (self.warning, labels) = True, news
                for label in labels:
                    self.run.add_label(label)
        self.error = self._job.error or self._job.result
        return len(self.run.steps) > step_count


def _finish_run(run: Run, policy: PolicySpec) -> Work[Failure | None]:
    """The first partial result is the policy's warning with the run's new labels, and the others are steps."""
    try:
        scene = registry.build(run.spec)
        with open_policy(policy, scene) as agent:
            if len(run.steps) in run.memory_wipes:
                check_wipeable(len(run.steps), agent)
            runner = Runner.resume(scene, run)
            yield Progress(partial=(agent.warning, (*restore_labels(scene), *agent.labels)))
            for step in take_turns(runner, agent):
                yield Progress(partial=step)
    except PlayheadError as error:
        return Failure(str(error), getattr(error, "traceback", ""))
    return None
