import os
import shutil
import subprocess
import sys

import pytest

from pipeline import jit
from pipeline.settings import QUIET_VARIABLE

SOURCE = "from jit import compile_function\n@compile_function()\ndef double(x):\n    return 2 * x\nprint(double(21))\n"


@pytest.fixture
def run_script(tmp_path, monkeypatch):
    """Return a function that runs `SOURCE` with a copy of `jit`, whose lock no other test's process holds."""
    monkeypatch.delenv(QUIET_VARIABLE)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    shutil.copy(jit.__file__, tmp_path)
    (tmp_path / "loops.py").write_text(SOURCE)

    def run_script(cache_home):
        environment = {**os.environ, "XDG_CACHE_HOME": str(cache_home)}
        result = subprocess.run(
            [sys.executable, tmp_path / "loops.py"], env=environment, capture_output=True, text=True
        )
        assert result.stdout == "42\n", result.stderr
        return result.stderr

    (tmp_path / "__pycache__").touch()  # even root cannot write into a file, so this is a read-only install
    return run_script


def test_read_only_install_compiles_once_and_reports_it(run_script, tmp_path):
    assert run_script(tmp_path / "cache").count("once after each install") == 1
    assert run_script(tmp_path / "cache") == ""


def test_unwritable_cache_is_reported(run_script, tmp_path):
    assert "NUMBA_CACHE_DIR" in run_script(tmp_path / "__pycache__/cache")
