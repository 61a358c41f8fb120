import functools

import pytest

from project import cacherot


@functools.cache
def refusal():
    return cacherot("guard", "--config", "/dev/null", "--event", "page-faults", "true").stderr


@pytest.fixture(autouse=True)
def own_config_and_permission(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    if "no permission to count" in refusal() or "ptrace must be allowed" in refusal():
        pytest.skip(refusal())
