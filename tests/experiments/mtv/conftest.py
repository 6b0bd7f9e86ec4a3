import sys

import pytest

from support.fake_pylink import Host
from surpriselab.experiments.mtv import playback


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setattr(playback, "AHEAD_FRAMES", 200)  # no decoder keeps up with a fake clock
    host = Host()
    for name, module in host.modules().items():
        monkeypatch.setitem(sys.modules, name, module)
    return host
