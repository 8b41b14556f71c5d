import sys
from types import SimpleNamespace

import pytest

from scenetune_app import launch


@pytest.fixture
def command(monkeypatch, capfd):
    """Runs the program in this process."""

    def invoke(*arguments):
        monkeypatch.setattr(sys, "argv", ["scenetune", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            launch.main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=ending.value.code, out=out, err=err)

    return invoke
