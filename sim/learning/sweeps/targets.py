"""Whose option a swept name is, and so what is played at each point of a sweep."""

import dataclasses
import enum
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ... import registry
from ...core.address import SceneSpec, join_options, split_options
from ...core.errors import InputError
from ...core.learning import EvalRequest
from ...core.scene import Scene
from ...core.system import trust
from ...policies.host import PolicySpec, open_policy
from ...policies.loading import simulator_agents, split_agent
from ..evaluation import evaluate, makes_attempts, owner_of

_NO_KEYWORDS = "takes no keywords"
_MADE_UP_OPTION = "playhead_probe"
_MOST_VALUES_TRIED = 4  # To tell an unknown name from a bad value.


class OptionOwner(enum.Enum):
    """What takes a swept option."""

    SCENE = "an option of the scene"
    AGENT = "a keyword of the agent"
    SCORING = "an option of the scoring"  # One that `--set` takes, such as how many actions PHYRE's agents rank.


@dataclass(frozen=True)
class SweptOption:
    """A swept name, and what takes it.

    Attributes:
        name: As it was typed, perhaps after `scene.` or `agent.`.
        unchanged_agents: For an agent's keyword, the agents that lack it. They play as they are at every value.
    """

    name: str
    target: OptionOwner
    unchanged_agents: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """The option's own name."""
        return self.name.rpartition(".")[2]


class SweepTargets:
    """Finds what takes each of a sweep's names, and applies a point's values there.

    A name is the scene's if the scene takes it, and else the agents'. `scene.NAME` and `agent.NAME` say which.

    Args:
        request: What would be scored with no sweep. Its agent is not used.
        is_typed: Whether the user typed the values. Trust in the scene's code then covers them too.
    """

    def __init__(self, request: EvalRequest, *, is_typed: bool) -> None:
        self._request, self._is_typed = request, is_typed
        self._simulator, self._spec = owner_of(request.setup)
        self.options: list[SweptOption] = []

    @property
    def plain_setup(self) -> str:
        """The address or benchmark without the swept options."""
        return self._request.setup if self._spec is None else self._spec.address

    def find_for_scene(self, sweep: Mapping[str, Sequence[Any]], agents: Sequence[str]) -> dict[str, InputError | None]:
        """Notes the names that are the scene's or the scoring's. Returns the others, with the scene's objection."""
        others: dict[str, InputError | None] = {}
        for name, values in sweep.items():
            owner, _, key = name.rpartition(".")
            is_agents = any(key in split_agent(agent)[1] for agent in agents)
            is_scenes = key in _options_of(self._request.setup)
            if not owner and is_agents and is_scenes:
                raise _ambiguous(key, "Both the scene and an agent are given")
            if owner == "scene" or (not owner and is_scenes):
                self.options.append(SweptOption(name, OptionOwner.SCENE))
            elif owner or is_agents:
                others[name] = None
            elif (objection := self._objection(OptionOwner.SCENE, key, values)) is None:
                if self._takes_anything() and any(PolicySpec(agent).is_users_code for agent in agents):
                    raise _ambiguous(key, "The environment accepts any keyword, so it or the agent may be meant by")
                self.options.append(SweptOption(name, OptionOwner.SCENE))
            elif not self._has_attempts():
                others[name] = objection
            elif (of_scoring := self._objection(OptionOwner.SCORING, key, values)) is None:
                self.options.append(SweptOption(name, OptionOwner.SCORING))
            else:
                others[name] = objection if self._spec else of_scoring
        return others

    def find_for_agents(
        self, name: str, point: Mapping[str, Any], agents: Sequence[str], scenes_objection: InputError | None
    ) -> None:
        """Notes a name as a keyword of the agents that take it at `point`. It is refused if none does."""
        key, request = name.rpartition(".")[2], self.request_at(point)
        refusals = {}
        for agent in agents:
            try:
                self._try_agent(request, _with_options(agent, {key: point[name]}), agent)
            except InputError as error:
                if not _is_about_keyword(error, key):  # A fault in the agent or in the value.
                    raise
                refusals[agent] = error
        if refusals.keys() == set(agents):
            reasons = [f"{name} cannot be swept.", f"For the agent: {refusals[agents[-1]]}"]
            if scenes_objection is not None:
                reasons.insert(1, f"For the scene: {scenes_objection}")
            raise InputError(" ".join(reasons))
        self.options.append(SweptOption(name, OptionOwner.AGENT, tuple(refusals)))

    def request_at(self, point: Mapping[str, Any]) -> EvalRequest:
        """The request with a point's options of the scene and of the scoring. Bad values are refused."""
        request = self._request
        for target in (OptionOwner.SCENE, OptionOwner.SCORING):
            options = {each.key: point[each.name] for each in self.options if each.target is target}
            if options:
                request = self._changed(request, target, options)
        return request

    def agent_at(self, point: Mapping[str, Any], agent: str) -> str:
        """An agent's name with those of a point's keywords that it takes."""
        own = [each for each in self.options if each.target is OptionOwner.AGENT and agent not in each.unchanged_agents]
        return _with_options(agent, {each.key: point[each.name] for each in own})

    def _changed(self, request: EvalRequest, target: OptionOwner, options: Mapping[str, Any]) -> EvalRequest:
        """A request with more options for the scene or the scoring. Raises `InputError` if they are refused."""
        if target is OptionOwner.SCORING:
            request = dataclasses.replace(request, options={**request.options, **options})
            evaluate(request).close()
            return request
        if self._spec is None:
            raise InputError(f"{request.setup} is a fixed set of tasks, whose scenes take no options. Give an address.")
        address = _with_options(request.setup, options)
        spec = registry.resolve(address)
        self._extend_trust(self._spec, spec)
        with registry.borrow_scene(spec) as scene:
            scene.describe()  # Only making the user's environment shows which keywords it takes.
        return dataclasses.replace(request, setup=address)

    def _extend_trust(self, plain: SceneSpec, swept: SceneSpec) -> None:
        trust.require(self._simulator.code_of(plain))
        if self._is_typed:
            trust.grant(self._simulator.code_of(swept))

    def _objection(self, target: OptionOwner, key: str, values: Sequence[Any]) -> InputError | None:
        """Why the scene or the scoring refuses an option, or None if it takes any of the values."""
        objections = []
        for value in values[:_MOST_VALUES_TRIED]:
            try:
                self._changed(self._request, target, {key: value})
            except InputError as error:
                objections.append(error)
            else:
                return None
        return objections[0]

    def _takes_anything(self) -> bool:
        return self._objection(OptionOwner.SCENE, _MADE_UP_OPTION, [0]) is None

    def _has_attempts(self) -> bool:
        return self._spec is None or makes_attempts(self._request.options)

    def _try_agent(self, request: EvalRequest, changed: str, plain: str) -> None:
        """Loads an agent with its new keyword, and raises `InputError` if that is refused."""
        if any(entry.name == plain for entry in simulator_agents(self._simulator)):
            raise InputError(f"The built-in agent {plain} {_NO_KEYWORDS}.")
        with open_policy(PolicySpec.with_options(changed, request.options), self._any_scene(request)):
            pass

    def _any_scene(self, request: EvalRequest) -> Scene:
        """The request's scene, or for a benchmark, the first of its scenes."""
        address = request.setup
        if self._spec is None and (benchmarks := self._simulator.benchmarks()) is not None:
            address = next(iter(benchmarks.addresses(request.setup)), address)
        return registry.build(registry.resolve(address))


def _options_of(name: str) -> dict[str, Any]:
    return {} if registry.is_file(name) else split_options(name)[1]


def _with_options(name: str, options: Mapping[str, Any]) -> str:
    """An address or an agent's name, with `options` in place of its own of the same names."""
    if not options:
        return name
    target, own = (name, {}) if registry.is_file(name) else split_options(name)
    # Text that reads as another value, such as "5", stays text only in its quotes.
    exact = {key: _quoted_if_need_be(value) for key, value in (own | dict(options)).items()}
    return join_options(target, exact)


def _quoted_if_need_be(value: Any) -> Any:
    if isinstance(value, str) and split_options(f",value={value}")[1] != {"value": value}:
        return json.dumps(value)
    return value


def _is_about_keyword(error: InputError, key: str) -> bool:
    """Whether Python, a checkpoint or a built-in agent has refused a keyword because it has none of that name."""
    signs = (f"unexpected keyword argument {key!r}", "takes no arguments", f"Unknown option {key!r}", _NO_KEYWORDS)
    return any(sign in str(error) for sign in signs)


def _ambiguous(key: str, reason: str) -> InputError:
    return InputError(f"{reason} {key}. Say which to sweep, as scene.{key}=... or agent.{key}=...")
