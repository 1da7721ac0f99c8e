"""The drawings behind thumbnails. This runs in a job."""

import dataclasses
from collections.abc import Hashable, Mapping

from ...sim import registry
from ...sim.core.drawing import Drawing, Drawing2D, Label
from ...sim.core.errors import PlayheadError
from ...sim.core.progress import Progress, Work
from ...sim.core.run import Run
from ...sim.core.runner import Runner, fill_frames
from ...sim.core.scene import Scene
from ...sim.core.simulator import SceneEntry
from ...sim.core.view import View
from ...sim.policies.loading import default_agent, load_agent


def preview_drawings(subjects: Mapping[Hashable, SceneEntry | Run], view: View) -> Work[None]:
    """Each partial result maps one key to its drawing, or to None for a scene that does not open."""
    for done, (key, subject) in enumerate(subjects.items(), 1):
        try:
            drawing = _drawing(subject, view)
        except PlayheadError:
            drawing = None
        yield Progress(done, len(subjects), partial={key: drawing})


def _opening(scene: Scene, steps: int) -> Run:
    runner = Runner.start(scene)
    if steps:
        agent = load_agent(default_agent(scene.describe().spec), scene)
        agent.reset(0)
        while len(runner.run.steps) < steps and not runner.run.is_finished:
            runner.act(agent.act(scene.observe())[0])
    return runner.run


def _drawing(subject: SceneEntry | Run, view: View) -> Drawing:
    spec = registry.resolve(subject.address) if isinstance(subject, SceneEntry) else subject.spec
    with registry.borrow_scene(spec) as scene:
        run = _opening(scene, subject.preview_steps) if isinstance(subject, SceneEntry) else subject
        fill_frames(scene, run)
        if isinstance(subject, SceneEntry) and subject.preview_steps:  # Its overlays show what is to be built.
            telling = [each for each in scene.describe().overlays if each.is_default and each.tells_story]
            view = dataclasses.replace(view, overlays={each.name: each.opacity for each in telling})
        drawing = scene.draw(run, run.last_frame, view)
    drawing = dataclasses.replace(drawing, items=tuple(item for item in drawing.items if not isinstance(item, Label)))
    return dataclasses.replace(drawing, surround=drawing.background) if isinstance(drawing, Drawing2D) else drawing
