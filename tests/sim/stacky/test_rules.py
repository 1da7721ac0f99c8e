"""The rules, against the original's episodes and against a slow model that keeps every cell, inside the grid or not."""

import itertools
import json

import numpy as np
import pytest
from hypothesis import given, strategies as st
from playhead.sim import registry
from playhead.sim.core.errors import InputError
from playhead.sim.core.runner import Runner
from playhead.sim.stacky.world.boards import Games, landings
from playhead.sim.stacky.world.game import Game, heights_seen
from playhead.sim.stacky.world.orders import Order, key_of, mix
from playhead.sim.stacky.world.setups import parse_setup

ORIGINAL_START = "4 4 2 0 2 2 0 2 2 1 1 3 5 3 5 1 5 2 1 3 3 2 5 1 5 1 3 5 2 1 3 3 1 3 4 0 4 4 1 0"


def slow_drop(rules, solid, block, action):
    """Lowers the block a layer at a time, adds it to `solid`, and returns its reward and whether it hit the ceiling."""
    size_x, size_z, height = rules.sizes[block]
    start_x, start_z = action[0] - (size_x - 1) // 2, action[1] - (size_z - 1) // 2
    footprint = list(itertools.product(range(start_x, start_x + size_x), range(start_z, start_z + size_z)))
    base = rules.layers
    while base > 0 and not any((x, z, base - 1) in solid for x, z in footprint):
        base -= 1
    reward = -10.0 * (base + height >= rules.layers)
    for x, z in footprint:
        is_on_site = 0 <= x < rules.width and 0 <= z < rules.depth
        reward -= rules.overhang * (not is_on_site or (base > 0 and (x, z, base - 1) not in solid))
        for h in range(base, base + height):
            solid.add((x, z, h))
            if is_on_site and h < rules.layers:
                reward += rules.r / (h + 1) ** rules.z + rules.m
            if rules.envelope:
                reward += rules.envelope_weight * (1 if is_on_site and h < rules.envelope[x][z] else -4)
    return reward, base + height >= rules.layers


@st.composite
def setups(draw):
    grid = draw(st.tuples(st.integers(1, 6), st.integers(1, 6), st.integers(2, 12)))
    weight, side = st.sampled_from([0, 0.25, 1, 2]), st.integers(1, 5)
    row = st.lists(st.integers(0, grid[2] - 1), min_size=grid[1], max_size=grid[1])
    values = {name: draw(weight) for name in ("r", "z", "m", "overhang", "envelope_weight")}
    values["block_set"] = draw(st.lists(st.tuples(side, side, side), min_size=1, max_size=4))
    values["envelope"] = draw(st.none() | st.lists(row, min_size=grid[0], max_size=grid[0]))
    return parse_setup({"grid": grid, **values})


@given(st.just(parse_setup({})) | setups(), st.integers(0, 2**32))
def test_every_implementation_agrees_with_the_slow_model(setup, seed):
    rules, rng, solid = setup.rules, np.random.default_rng(seed), set()
    game, games = Game(rules, setup.order), Games(rules, setup.order, np.array([seed], np.uint64))
    game.reset(seed)
    while not game.is_over:
        block, action = game.block, rng.integers(rules.grid[:2]).tolist()
        placement = action[0] * rules.depth + action[1]
        expected, hits_ceiling = slow_drop(rules, solid, block, action)
        assert games.blocks[0] == block
        assert landings(rules, games.heights, block).rewards[placement, 0] == pytest.approx(expected)
        assert game.drop(action) == pytest.approx(expected)
        rewards, is_over, _ = games.drop(np.array([placement]))
        assert rewards[0] == pytest.approx(expected)
        assert is_over[0] == game.is_over
        assert game.is_over == hits_ceiling or rules.envelope
        cells = [(x, z, h) in solid for h, x, z in np.ndindex(rules.cells_shape)]
        assert game.observation.tolist() == [game.block, *cells]
        assert game.is_over or heights_seen(rules, game.observation).tolist() == game.heights


def test_the_original_episodes_replay(reference):
    scene, totals = registry.open_scene("stacky/original"), []
    for line in (reference / "stacky" / "episodes.jsonl").read_text().splitlines():
        episode, runner = json.loads(line), Runner.start(scene)
        for action in episode["actions"]:
            runner.act(action)
        assert runner.run.frames["block"][1:].tolist() == episode["blocks"]
        assert runner.run.rewards == pytest.approx(episode["rewards"], abs=1e-6)
        assert scene.observe()[1:].tolist() == np.ravel(episode["final_cells"]).tolist()
        assert runner.run.outcome == "terminated"
        totals.append(round(runner.run.total_reward, 4))
    assert 68.5377 in totals


def test_the_original_order_ignores_the_seed():
    for key in (0, 99):
        assert " ".join(str(Order("original").block_at(key, at)) for at in range(40)) == ORIGINAL_START


def test_random_orders_are_splitmix64_and_even():
    assert mix(0x9E3779B97F4A7C15) == 0xE220A8397B1DCDAF  # SplitMix64's first output from state 0.
    seeds, positions = np.indices((100, 60)).reshape(2, -1)
    blocks = Order().blocks_at(key_of(seeds.astype(np.uint64)), positions)
    assert blocks.tolist() == [Order().block_at(key_of(seed), at) for seed in range(100) for at in range(60)]
    assert np.abs(np.bincount(blocks) - 1000).max() < 100
    assert len(np.unique(blocks.reshape(100, 60), axis=0)) == 100


def test_listed_blocks_are_continued_by_the_order():
    order = Order("original", 6, (3, 3))
    assert [order.block_at(0, at) for at in range(4)] == [3, 3, 2, 0]
    assert order.blocks_at(np.zeros(4, np.uint64), np.arange(4)).tolist() == [3, 3, 2, 0]


def test_an_envelope_passes_over_blocks_that_cannot_earn_and_ends_when_full():
    values = {"grid": [2, 1, 9], "block_set": [[1, 1, 5], [1, 1, 1]], "envelope": [[1], [1]], "envelope_weight": 1}
    setup = parse_setup(values | {"r": 0, "m": 0, "blocks": [0, 0, 1, 0, 1]})
    game = Game(setup.rules, setup.order)
    assert (game.block, game.position) == (1, 2)
    assert (game.drop((0, 0)), game.position, game.is_over) == (1.0, 4, False)
    assert (game.drop((1, 0)), game.is_over) == (1.0, True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("grid=[5,5]", "three whole numbers"),
        ("grid=[0,5,10]", r"grid\[0\] is 0"),
        ("grid=5x5x1", "2 layers"),
        ("r=NaN", "r is nan"),
        ("m=high", "m is 'high'"),
        ("block_set=[]", "0 block types"),
        ("block_set=[[1,1,99]]", r"block_set\[0\]\[2\]"),
        ("blocks=[6]", r"blocks\[0\] is 6"),
        ("order=sorted", "Unknown order"),
        ("order=[1]", "Unknown order"),
        ("gird=[5,5,5]", "Unknown option"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(InputError, match=words):
        registry.resolve(f"stacky/random,{options}")


def test_departures_are_labelled_and_the_address_opens_again():
    assert registry.open_scene("stacky/random").describe().labels == ()
    info = registry.open_scene("stacky/random,grid=6x4x8,block_set=[[1,2,3]],m=0,order=original").describe()
    assert info.labels == ("custom grid", "custom blocks", "custom reward")
    assert info.observation_space.shape == (193,)
    assert registry.resolve(info.spec.address) == info.spec
