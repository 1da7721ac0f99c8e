import numpy as np
import pytest
from phyre_tasks import ledge_task
from playhead.sim.phyre.agents.network import Adam, Batch, forward, new_weights, pack, unpack
from playhead.sim.phyre.agents.sight import Sight
from playhead.sim.phyre.world.actions import to_action
from playhead.sim.phyre.world.raster import observe
from playhead.sim.phyre.world.task import BLACK, GREEN


def random_network(rng, balls):
    weights = {name: rng.normal(0, 0.5, value.shape) for name, value in new_weights(5, 7, 6, rng).items()}
    return weights, Batch(
        rng.normal(size=(3, 2, 5)), rng.normal(size=(3, 4, balls, 7)), rng.random((3, 4, balls)) < 0.5
    )


@pytest.mark.parametrize("balls", [1, 2])
def test_gradients_match_finite_differences(balls):
    rng = np.random.default_rng(0)
    weights, batch = random_network(rng, balls)
    by_logits, by_values = rng.normal(size=(3, 4)), rng.normal(size=3)

    def loss(changed):
        result = forward(weights | changed, batch)
        return (result.logits * by_logits).sum() + result.values @ by_values

    gradients = forward(weights, batch).gradients(by_logits, by_values)
    assert gradients.keys() == weights.keys()
    for name, value in weights.items():
        nudge = 1e-6 * rng.normal(size=value.shape)
        change = (loss({name: value + nudge}) - loss({name: value - nudge})) / 2
        assert (gradients[name] * nudge).sum() == pytest.approx(change, rel=1e-4), name


def test_adam_finds_the_bottom_of_a_bowl():
    adam = Adam({"x": np.zeros(2, np.float32)})
    for _ in range(600):
        adam.step({"x": (adam.weights["x"] - (1, -2)) * (100, 0.01)}, 0.01)
    assert adam.weights["x"] == pytest.approx((1, -2), abs=0.02)


def test_packed_weights_give_nearly_the_same_logits():
    weights, batch = random_network(np.random.default_rng(1), 1)
    exact = forward(weights, batch).logits
    assert forward(unpack(pack(weights)), batch).logits == pytest.approx(exact, abs=0.03 * np.abs(exact).max())


def test_a_mirrored_scene_looks_the_same_from_its_other_side():
    grid = observe(ledge_task(1))
    sight, mirrored = Sight(grid), Sight(grid[:, ::-1])
    np.testing.assert_allclose(sight.scene(), mirrored.scene()[::-1], atol=0.2)
    features, side = sight.balls(to_action([(100, 200, 20)])[None])
    other_features, other_side = mirrored.balls(to_action([(156, 200, 20)])[None])
    np.testing.assert_allclose(features, other_features, atol=1e-3)
    assert side != other_side
    assert np.abs(features - sight.balls(to_action([(156, 200, 20)])[None])[0]).max() > 0.5


@pytest.mark.parametrize("colour", [0, GREEN, BLACK])
def test_a_scene_of_one_colour_gives_finite_features(colour):
    sight = Sight(np.full((256, 256), colour, np.uint8))
    assert np.isfinite(sight.scene()).all()
    assert np.isfinite(sight.balls(np.array([[0, 0, 0, 1, 1, 1.0]]))[0]).all()
