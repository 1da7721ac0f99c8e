import pytest
from gyms.loops import copy_mine
from playhead.sim.core.system.variables import temporary_terms


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder with the user's mine.py, in which nothing is trusted yet."""
    monkeypatch.chdir(tmp_path)
    copy_mine(tmp_path)
    with temporary_terms():
        yield tmp_path
