"""`chopboard demo` from fresh installs outside the checkout."""

import os
import pwd
import re
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import requests

ROOT = Path(__file__).parents[1]
_UV = Path(sys.executable).with_name("uv")
_PAGES = ("/", "/disagreements", "/chains/19hc_A", "/api/v1/chains/19hc_A/pictures", "/static/vendor/3Dmol-min.js")


def benchmark_installing() -> Iterator[dict[str, object]]:
    """From a wheel and from git, on each Python in CHOPBOARD_PYTHONS. Root also tries an ordinary user."""
    pythons = os.environ.get("CHOPBOARD_PYTHONS", sys.executable).split()
    with tempfile.TemporaryDirectory() as name:
        (directory := Path(name)).chmod(0o755)
        _run(_UV, "--quiet", "build", "--wheel", "--out-dir", directory, ROOT)
        (wheel,) = directory.glob("*.whl")
        installs = [
            ("wheel, oldest dependencies", pythons[0], ["--resolution", "lowest-direct", *_read_requirements(), wheel]),
            ("git, newest dependencies", pythons[-1], [f"git+file://{ROOT}"]),
            *(
                ("wheel, locked", interpreter, ["--constraint", ROOT / "requirements.lock", wheel])
                for interpreter in pythons
            ),
        ]
        for number, (label, python, arguments) in enumerate(installs):
            environment = directory / f"environment-{number}"
            _run(_UV, "--quiet", "venv", "--python", python, environment)
            _run(_UV, "--quiet", "pip", "install", "--link-mode=copy", "--python", environment, *arguments)
            version = _run(environment / "bin/python", "--version").strip()
            if os.geteuid() == 0 and number == len(installs) - 1:
                yield {
                    "install": f"{label}, read-only, as nobody",
                    "python": version,
                    **_measure_demo(environment, "nobody"),
                }
            yield {"install": label, "python": version, **_measure_demo(environment)}


def _read_requirements() -> list[str]:
    """Named one by one, since uv takes the oldest version only of what it is asked for."""
    return tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]


def _measure_demo(environment: Path, user: str | None = None) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as home:
        options: dict[str, Any] = {
            "cwd": home,
            "env": {"HOME": home, "PATH": os.defpath},
        }
        if user:
            account = pwd.getpwnam(user)
            os.chown(home, account.pw_uid, account.pw_gid)
            options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
        command, start, output = environment / "bin/chopboard", time.perf_counter(), ""
        with subprocess.Popen([command, "demo", "--port", "0"], stderr=subprocess.PIPE, text=True, **options) as demo:
            try:
                while not (link := re.search(r"(http://[\d.:]+)/sign-in/\S+", output)):
                    output += (line := demo.stderr.readline())
                    assert line, output
                seconds = time.perf_counter() - start
                with requests.Session() as session:
                    session.get(link[0]).raise_for_status()
                    for page in (*_PAGES, "/solubility", "/api/v1/docs", "/api/v1/openapi.json"):
                        assert session.get(link[1] + page, allow_redirects=False).status_code == 200, page
            finally:
                demo.terminate()
                demo.wait()
                _run(command, "db", "stop", **options)
        assert "error" not in output, output
        return {"s until serving": seconds, "compiling announced": output.count("compiling")}


def _run(*command: object, **options: Any) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options).stdout
