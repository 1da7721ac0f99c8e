"""Stacky-Block behind the scene interface. A step drops one block and yields one frame."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ..core.abilities import (
    DrawsManyFrames,
    Editable,
    Explains,
    Finding,
    Inspectable,
    ListsFailures,
    LocatesFailure,
    Marks,
    ObjectHistory,
    ShowsObservation,
    Tabulates,
)
from ..core.address import SceneSpec, check_number
from ..core.columns import Array, Arrays
from ..core.drawing import Drawing, Drawing2D, Drawing3D
from ..core.drawing.tracks import Flipbook
from ..core.errors import InputError, unknown
from ..core.experiments import HasTraits, Incident, Proposes, Traits, Variants, Varies
from ..core.extras.predictions import ChecksPredictions, Prediction
from ..core.extras.questioning import HeldPolicy, MapsPolicy, PolicyMap, TintsObservation
from ..core.progress import Work
from ..core.run import Edit, Marker, Run, Transition
from ..core.scene import Field, Scene, SceneInfo
from ..core.trials import EditForm, EditsByName, Result, Shortcuts, Trial
from ..core.view import View
from .analysis import findings
from .analysis.incidents import NEXT_BLOCK, incidents
from .analysis.variants import OrderVariants
from .view import drawing, overlays, policy_map, predictions
from .view.stage import CAMERAS
from .world.game import Game, action_space, observation_space
from .world.moves import order_key
from .world.orders import key_of
from .world.playouts import greedy_results
from .world.setups import setup_of

FRAME_S = 0.4
TITLES = {"random": "Stacky-Block", "original": "Stacky-Block, original order"}


class StackyScene(
    Scene,
    DrawsManyFrames,
    Editable,
    EditsByName,
    Marks,
    LocatesFailure,
    Explains,
    ListsFailures,
    Inspectable,
    ShowsObservation,
    Tabulates,
    Proposes,
    Varies,
    HasTraits,
    Shortcuts,
    ChecksPredictions,
    MapsPolicy,
    TintsObservation,
):
    def __init__(self, spec: SceneSpec) -> None:
        self.setup = setup_of(spec)
        self.rules = rules = self.setup.rules
        self.game = Game(rules, self.setup.order)
        count = rules.column_count
        layers = (Field(f"layer {h}", 1 + h * count, 1 + (h + 1) * count) for h in range(rules.layers))
        goal = "Fill the grid without gaps, and stay under the height limit."
        self._info = SceneInfo(
            spec,
            title=self.setup.title or TITLES[self.setup.order_name],
            goal=goal if rules.envelope is None else "Fill the blue envelope without gaps, and stay inside it.",
            frame_s=FRAME_S,
            action_space=action_space(rules),
            observation_space=observation_space(rules),
            action_names=("x", "z"),
            observation_fields=(Field("next block", 0, 1), *layers),
            cameras=tuple(CAMERAS),
            overlays=overlays.overlays_of(rules),
            labels=self.setup.labels,
            frame_noun="move",
        )

    def describe(self) -> SceneInfo:
        return self._info

    def reset(self, seed: int) -> Arrays:
        self.game.reset(key_of(seed))
        return self.game.frame()

    def act(self, action: Array) -> Transition:
        return self.transition(self.game.drop(action))

    def transition(self, reward: float) -> Transition:
        """Of the block that has just been dropped."""
        frames = {name: value[None] for name, value in self.game.frame().items()}
        return Transition(frames, reward, outcome="terminated" if self.game.is_over else "unfinished")

    def edit(self, edit: Edit) -> Transition:
        if edit.kind != NEXT_BLOCK or len(edit.values) != 1:
            raise unknown("edit", edit.kind, (NEXT_BLOCK,))
        self.game.set_block(check_number("The block", edit.values[0], 0, len(self.rules.block_set) - 1, whole=True))
        return self.transition(0.0)

    def edit_forms(self, run: Run, frame: int) -> list[EditForm]:
        kinds = ", ".join(f"{index} ({block.size_text})" for index, block in enumerate(self.rules.block_set))
        meaning = f"swaps the block that is about to drop for one of {kinds}"
        return [EditForm("set", ["next block"], "to KIND", meaning, lambda _, kind: [Edit(NEXT_BLOCK, kind)])]

    def checkpoint(self) -> Arrays:
        """A frame holds all of the state but the order."""
        return {"order_key": np.array([self.game.key], np.uint64)}

    def restore(self, run: Run, frame: int) -> None:
        row = run.frames.row(frame)
        if any(name not in row or row[name].shape != value.shape for name, value in self.game.frame().items()):
            raise InputError("The run's frames do not fit its grid, so it is damaged. Use another copy of the file.")
        self.game.restore(order_key(run), row)

    def observe(self) -> Array:
        return self.game.observation.copy()

    def recall(self, run: Run, frame: int) -> Array:
        return np.append(run.frames["next_block"][frame], run.frames["cells"][frame]).astype(np.float32)

    def draw(self, run: Run, frame: float, view: View) -> Drawing3D:
        return self.draw_frames(run, np.array([frame]), [view])[0].only_drawing()

    def draw_frames(self, run: Run, frames: Array, views: Sequence[View]) -> list[Flipbook[Drawing3D]]:
        return drawing.draw_frames(self.setup, run, frames, views)

    def draw_observation(self, run: Run, frame: int, view: View) -> Drawing2D:
        return overlays.draw_observation(self.rules, run, frame, view)

    def tint_observation(self, run: Run, frame: int, view: View, levels: Mapping[str, Array]) -> Drawing2D:
        layers = np.array([levels[field.name] for field in self._info.observation_fields[1:]])
        return overlays.draw_observation(self.rules, run, frame, view, layers.reshape(-1, *self.rules.grid[:2]))

    def map_policy(self, run: Run, frame: int, policy: HeldPolicy) -> Work[PolicyMap]:
        return policy_map.mapping(self, run, frame, policy)

    def with_policy_map(self, drawing: Drawing, found: PolicyMap, opacity: float) -> Drawing:
        return policy_map.with_map(drawing, found, opacity)

    def results(self, run: Run, trials: Sequence[Trial]) -> list[Result] | None:
        return greedy_results(self.setup, run, trials)

    def predictions(self, run: Run, step: int) -> Iterator[Prediction]:
        return predictions.predictions(run, step)

    def incidents(self, run: Run) -> list[Incident]:
        return incidents(self, self.rules, run)

    def variants(self) -> Variants:
        return OrderVariants(self._info.spec)

    def traits(self, run: Run) -> Traits:
        return findings.traits(self.rules, run)

    def markers(self, run: Run) -> list[Marker]:
        return findings.markers(self.rules, run) if len(run.frames) else []

    def explain(self, run: Run) -> Iterator[Finding]:
        return findings.explain(self, self.rules, run)

    def failure(self, run: Run) -> str:
        return next(iter(self.failures(run)), "")

    def failures(self, run: Run) -> list[str]:
        return findings.failures(self.rules, run)

    def failure_frame(self, run: Run) -> int:
        """The move that hit the ceiling where that could be avoided, and else the first that covered a hole."""
        if self.failure(run) == "avoidable ceiling":
            return run.last_frame
        return next((marker.frame for marker in self.markers(run) if marker.tone == "bad"), 0)

    def history(self, run: Run, pick_id: int) -> ObjectHistory | None:
        return findings.history(self.rules, run, pick_id)

    def tables(self, run: Run) -> Mapping[str, Arrays]:
        return findings.tables(self.rules, run)
