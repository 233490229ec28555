"""Usage: install_packages.py PIP_ARGUMENT...

Installs packages into this interpreter's environment with uv, which is several times faster than pip. uv does not read
pip's configuration, so its index settings are passed on. If uv fails, pip does the installation.
"""

import ast
import os
import subprocess
import sys
from importlib.util import find_spec

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
UV_VARIABLES = {  # by pip's option
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "ALL_PROXY",
}


def parse_pip_options(configuration: str) -> dict[str, str]:
    """Return the options in force for `pip install`, given the output of `pip config list`."""
    values = dict(line.split("=", 1) for line in configuration.splitlines() if "=" in line)
    return {
        key.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # in ascending precedence
        for key, value in values.items()
        if key.startswith(section)
    }


def build_uv_environment(pip_options: dict[str, str]) -> dict[str, str]:
    """Return the variables that make uv use pip's indexes. Unlike arguments, they keep passwords out of `ps`."""
    environment = {"UV_SYSTEM_CERTS": "1"}
    for option, variable in UV_VARIABLES.items():
        if value := pip_options.get(option):
            is_path = option.endswith("cert")
            environment[variable] = value if is_path else ("," if option == "find-links" else " ").join(value.split())
    if "UV_INDEX" in environment:
        environment["UV_INDEX_STRATEGY"] = "unsafe-best-match"  # pip's strategy: all indexes have equal priority
    return environment


def install_packages(arguments: list[str]) -> int:
    """Return the exit status of the installer that ran last."""
    print("Installing packages into .venv", flush=True)
    if not find_spec("pip"):
        subprocess.run([sys.executable, "-m", "ensurepip", "--default-pip"], check=True, stdout=subprocess.DEVNULL)
    pip_options = parse_pip_options(subprocess.check_output([*PIP, "config", "list"], text=True))
    pip_install = [*PIP, "install", "--quiet", "--quiet"]  # errors only
    uv_install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable]
    if pip_options.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        uv_install.append("--no-index")
    has_uv = find_spec("uv") or subprocess.call([*pip_install, "--constraint", "requirements.lock", "uv"]) == 0
    if has_uv and subprocess.call([*uv_install, *arguments], env=build_uv_environment(pip_options) | os.environ) == 0:
        return 0
    print("uv failed; installing with pip, which is slower", flush=True)
    return subprocess.call([*pip_install, *arguments])


if __name__ == "__main__":
    sys.exit(install_packages(sys.argv[1:]))
