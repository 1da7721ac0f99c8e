import pytest
from playhead.sim.phyre.world.engines import has_box2d


@pytest.fixture(autouse=True)
def _box2d():
    if not has_box2d():
        pytest.skip("PHYRE's scores need Box2D")
