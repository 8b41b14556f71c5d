import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def shared_data():
    """Real labelled footage, for extra checks where it lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the labelled footage is not here")
    return folder


@pytest.fixture(autouse=True)
def private_user_folders(tmp_path_factory, monkeypatch):
    """No test sees another's stored windows or settings, or the developer's."""
    monkeypatch.setenv("SCENETUNE_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture(scope="session")
def opencl_device():
    """Skips where there is none, unless SCENETUNE_REQUIRE_OPENCL is set."""
    from scenetune import ScenetuneError
    from scenetune.meanshift import opencl

    try:
        return opencl.any_device()
    except ScenetuneError as error:
        (pytest.fail if os.environ.get("SCENETUNE_REQUIRE_OPENCL") else pytest.skip)(str(error))
