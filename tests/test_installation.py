"""How `make` chooses an interpreter and package indexes."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import write_lines

ROOT = Path(__file__).parents[1]
PYTHON = Path(sys.executable).resolve()


def write_program(path, script):
    write_lines(path, ["#!/bin/sh", script]).chmod(0o755)
    return path


@pytest.fixture
def checkout(tmp_path):
    directory = tmp_path / "my checkout"
    shutil.copytree(ROOT / "deploy", directory / "deploy")
    for name in ("Makefile", ".python-version"):
        shutil.copy(ROOT / name, directory)
    return directory


@pytest.fixture
def create_venv(checkout, tmp_path):
    """Return a function that runs make's rule for .venv. The first Python on PATH is a shim that fails."""
    for name in ("python3", "python3.14"):
        write_program(tmp_path / "shims" / name, "echo 'pyenv: version 3.14 is not installed' >&2; exit 127")
    (tmp_path / "bin").mkdir()
    for name in ("sh", "id", "tr", "sed", "rm", "mkdir", "ln"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))

    def run_make(*arguments):
        environment = {"PATH": f"{tmp_path}/shims:{tmp_path}/bin", "HOME": str(tmp_path)}
        command = [shutil.which("make"), ".venv/pyvenv.cfg", *arguments]
        return subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)

    return run_make


@pytest.mark.parametrize("location", ["bin/python3.14", "bin/python3", ".pyenv/versions/3.14.1/bin/python3"])
def test_an_installed_interpreter_is_found_behind_a_failing_shim(create_venv, checkout, tmp_path, location):
    (tmp_path / location).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / location).symlink_to(PYTHON)
    assert str(tmp_path / location) in create_venv().stdout
    assert (checkout / ".venv/bin/python").resolve() == PYTHON
    assert create_venv().stdout == ""


def test_uv_installs_the_interpreter_when_conda_fails(create_venv, checkout, tmp_path):
    write_program(tmp_path / "bin/micromamba", "exit 1")
    install = f'mkdir -p "$5/cpython/bin" && ln -s "{PYTHON}" "$5/cpython/bin/python3"'
    write_program(tmp_path / "bin/uv", f'[ "$1" = --version ] || {{ {install}; }}')
    assert ".venv/python/cpython/bin/python3" in create_venv().stdout
    assert (checkout / ".venv/bin/python").resolve() == PYTHON


def test_an_outdated_environment_is_replaced_only_when_there_is_an_interpreter(create_venv, checkout):
    old_python = write_program(checkout / ".venv/bin/python", "exit 1")
    old_files = [write_lines(checkout / ".venv" / name, []) for name in (".installed", "lib/python3.13/package.py")]
    server = write_lines(checkout / ".venv/postgresql/bin/postgres", [])
    write_lines(checkout / ".venv/pyvenv.cfg", ["version = 3.13.0"])
    assert "Python 3.14 was not found" in create_venv().stderr
    assert "is not Python 3.14" in create_venv(f"PYTHON={old_python}").stderr
    assert all(path.exists() for path in old_files)
    assert create_venv(f"PYTHON={PYTHON}").returncode == 0
    assert (checkout / ".venv/bin/python").resolve() == PYTHON
    assert not any(path.exists() for path in old_files)
    assert server.exists()


def test_uv_gets_the_index_settings_of_pip():
    installer = runpy.run_path(str(ROOT / "deploy/install_packages.py"))
    configuration = [
        ":env:.index-url='https://first.example/simple?key=1'",
        "global.index-url='https://overridden.example/simple'",
        "global.cert='/my certificates/ca.pem'",
        r"install.find-links='\n/wheels\n/more'",
        "download.proxy='http://unused.example'",
    ]
    assert installer["build_uv_environment"](installer["parse_pip_options"]("\n".join(configuration))) == {
        "UV_SYSTEM_CERTS": "1",
        "UV_DEFAULT_INDEX": "https://first.example/simple?key=1",
        "UV_FIND_LINKS": "/wheels,/more",
        "SSL_CERT_FILE": "/my certificates/ca.pem",
    }
