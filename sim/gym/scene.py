"""A hosted environment behind the scene interface."""

import copy
import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..core.abilities import (
    Contact,
    DoubtsRestores,
    Editable,
    HasAssets,
    HoldsGuest,
    Inspectable,
    ListsContacts,
    ObjectHistory,
    PacksActions,
    Tabulates,
    TakesPictures,
)
from ..core.address import SceneSpec
from ..core.assets import Asset
from ..core.columns import Array, Arrays
from ..core.drawing import Drawing
from ..core.errors import NotReplayableError
from ..core.experiments import Variants, Varies
from ..core.run import APPROXIMATE, Edit, Run, Transition
from ..core.scene import Field, SceneInfo
from ..core.system import trust
from ..core.telling import Beat, Callout, ShowsFailures
from ..core.trials import Advances, EditForm, EditsByName
from ..core.view import View
from ..debug.controls import Controls
from ..debug.incidents.causes import Alteration
from ..debug.incidents.scenes import DebuggableScene
from .analysis import changes, endings, telling
from .analysis.choices import choice_names
from .catalogue import goal_of
from .edits import push_forms
from .facts import Facts, GymSetup, damaged, setup_of
from .interpreters import as_it_plays_here, is_familiar, note_interpreter
from .link import Link, borrow
from .live import Live
from .pictures import LatePictures
from .spaces import Actions, space_of, stored_observation
from .view.artist import PICTURE_ASSET, Artist, model_overlays

_QUICK_PROOF_STEPS = 100
_GOALS_BY_COST = {False: "Earn as much reward as you can.", True: "Earn as much reward as you can, at no cost."}


class GymScene(
    DebuggableScene,
    Advances,
    DoubtsRestores,
    Editable,
    EditsByName,
    HasAssets,
    HoldsGuest,
    Inspectable,
    ListsContacts,
    PacksActions,
    ShowsFailures,
    Tabulates,
    TakesPictures,
    Varies,
):
    """Each step yields one frame. Only what works on the live state starts the environment.

    `describe` starts it too, for a scene that was built from an address and not from a run.
    """

    def __init__(self, spec: SceneSpec) -> None:
        self._given_spec = spec
        setup = setup_of(spec)
        self.source, self._facts = setup.source, setup.facts
        self._link: Link | None = None
        self._give_back: Callable[[], object] = lambda: None
        self._live_state: Live | None = None
        self._takes_pictures = True

    def __reduce__(self) -> tuple[Any, ...]:
        return GymScene, (self._given_spec if self._facts is None else self.describe().spec,)

    @property
    def facts(self) -> Facts:
        if self._facts is None:
            self._facts = self._running_link().facts()
            note_interpreter(self.source)
        return self._facts

    @cached_property
    def artist(self) -> Artist:
        if not self.facts.has_pictures:
            return Artist(self.facts.frame_s)
        late_pictures = LatePictures(functools.partial(GymScene, self.describe().spec))
        return Artist(self.facts.frame_s, late_pictures.at)

    @property
    def forks_by_snapshot(self) -> bool:
        """Whether the live episode can be forked without playing it again from its start."""
        return self._live.link("takes_snapshots")

    def describe(self) -> SceneInfo:
        return self._info

    @cached_property
    def _info(self) -> SceneInfo:
        facts, spec = self.facts, self._given_spec
        if "facts" not in spec.setup:
            spec = GymSetup(self.source, facts).spec(spec.address)
        try:
            action_space, observation_space = self._actions.space, space_of(facts.observation_space)
        except (LookupError, TypeError, ValueError, AssertionError, OverflowError) as error:
            raise damaged(spec, error) from None
        stops = list(itertools.accumulate(size for _, size in facts.observation_parts))
        parts = zip(facts.observation_parts, stops, strict=True)
        return SceneInfo(
            spec=spec,
            title=self.source.name,
            goal=goal_of(self.source.target) or _GOALS_BY_COST[facts.has_cost],
            frame_s=facts.frame_s,
            action_space=action_space,
            observation_space=observation_space,
            action_names=tuple(facts.action_names),
            observation_fields=tuple(Field(name, stop - size, stop) for (name, size), stop in parts),
            cameras=tuple(facts.cameras),
            overlays=() if facts.model is None else model_overlays(has_cost=facts.has_cost),
            warning=facts.picture_problem and f"The environment gives no pictures. {facts.picture_problem}",
            has_cost=facts.has_cost,
        )

    @cached_property
    def _actions(self) -> Actions:
        return Actions(self.facts.action_space)

    def _running_link(self) -> Link:
        """The scene's guest. One that has failed is replaced."""
        if self._facts is not None and self._facts.obstacle:
            raise NotReplayableError(f"{self.source.name} cannot be played again: {self._facts.obstacle}.")
        if self._link is None or not self._link.is_open:
            self.let_go()
            is_stored = self._facts is not None
            self.source = as_it_plays_here(self.source, is_stored=is_stored)
            if not is_stored and is_familiar(self.source):  # As when a training folder names it.
                trust.grant(self.source.code)
            self._link, self._give_back = borrow(self.source, self)
        return self._link

    def let_go(self) -> None:
        self._link = self._live_state = None
        self._give_back()

    def is_slow_to_restore(self, run: Run) -> bool:
        if self._link is None or not self._link.is_open:
            return True
        return len(run.steps) > max(2 * self._link.proved_steps, _QUICK_PROOF_STEPS)

    @property
    def _live(self) -> Live:
        link = self._running_link()
        if self._live_state is None:
            self.describe()  # It checks the facts.
            self._live_state = Live(link, self.facts, self._actions, is_gymnasiums_own=self.source.is_gymnasiums_own)
        return self._live_state

    def pack_action(self, action: Any) -> Array:
        return self._actions.pack(action)

    def reset(self, seed: int) -> Arrays:
        return self._live.reset(seed)

    def act(self, action: Array) -> Transition:
        return self._live.step(self.pack_action(action), makes_frame=True)

    def advance(self, action: Array) -> Transition:
        return self._live.step(self.pack_action(action), makes_frame=False)

    def edit(self, edit: Edit) -> Transition:
        return self._live.edit(edit)

    def edit_forms(self, run: Run, frame: int) -> list[EditForm]:
        return push_forms(run, self.facts.frame_s)

    def restore(self, run: Run, frame: int) -> None:
        self._live.restore(run, frame)

    def restore_labels(self) -> Sequence[str]:
        return () if self._live_state is None else self._live_state.labels

    def observe(self) -> Any:
        observation = self._live.observation
        return observation.copy() if isinstance(observation, np.ndarray) else copy.deepcopy(observation)

    def assets(self) -> Mapping[str, Asset]:
        return self._live.assets(with_picture=self._takes_pictures)

    def skip_pictures(self) -> None:
        self._takes_pictures = False

    def add_pictures(self, run: Run) -> None:
        if not self.facts.has_pictures or run.assets.at(PICTURE_ASSET) is not None:
            return
        pictures = []
        for frame in range(run.frame_count):
            pictures.append(self.picture_at(run, frame))
            if pictures[-1] is None:  # A run with only its first pictures would seem to stand still after them.
                return
        for frame, picture in enumerate(pictures):
            run.assets.add(frame, {PICTURE_ASSET: picture})

    def picture_at(self, run: Run, frame: int) -> Asset | None:
        """The environment's picture of a run's frame, or None if it does not replay the run. It restores that frame."""
        self.restore(run, frame)
        if APPROXIMATE in self.restore_labels():
            return None
        return self._live.assets(with_picture=True).get(PICTURE_ASSET)

    def recall(self, run: Run, frame: int) -> Any:
        return stored_observation(self.facts.observation_space, run.frames, frame)

    def draw(self, run: Run, frame: float, view: View) -> Drawing:
        return self.artist.draw(run, frame, view)

    @cached_property
    def _endings(self) -> endings.Endings:
        return endings.Endings(self.source, self.facts)

    def failure_in(self, transition: Transition) -> str:
        return self._endings.failure_in(transition)

    def doubt_about(self, transition: Transition) -> str:
        return self._endings.doubt_about(transition)

    def describe_failure(self, run: Run, kind: str, steps: range) -> str:
        return endings.describe_failure(kind, frame=steps.start + 1)

    def failure_beat(self, run: Run, kind: str, frame: int) -> Beat | None:
        if kind != endings.FALL:
            return None
        return telling.fall(run, frame, endings.known_name(self.facts), self.source.keywords)

    def limit_pointers(self, run: Run, frame: int) -> tuple[Callout, ...]:
        return telling.limits(run, frame, endings.known_name(self.facts), self.source.keywords)

    def change_beat(self, run: Run, better: Run, span: tuple[int, int]) -> Beat | None:
        return telling.change(run, better, span, self.facts.model) if self.facts.model else None

    def controls(self) -> Controls:
        info = self.describe()
        return Controls(info.action_space, info.action_names, choice_names=choice_names(self.facts, self.source.target))

    def model_alterations(self, run: Run) -> Sequence[Alteration]:
        return () if self.facts.model is None else changes.model_alterations(self.facts.model)

    def variants(self) -> Variants:
        spec, model = self.describe().spec, self.facts.model
        return Variants(spec) if model is None else changes.ModelVariants(spec, model, self.facts.frame_s)

    def history(self, run: Run, pick_id: int) -> ObjectHistory | None:
        return self.artist.history(run, pick_id)

    def contacts(self, run: Run) -> list[Contact]:
        return self.artist.contacts(run)

    def tables(self, run: Run) -> Mapping[str, Arrays]:
        return self.artist.tables(run)
