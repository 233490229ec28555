#!/bin/sh
# Usage: create_venv.sh [PYTHON], in the root of the checkout.
# Ensures that .venv has the Python of .python-version. That interpreter is found on this machine, or else installed
# into .venv/python. Nothing outside .venv is changed, apart from the installers' caches.
set -eu

read -r version < .python-version
install_directory=$PWD/.venv/python

# Succeeds if the interpreter $1 is CPython $version with the GIL, for which all dependencies have wheels.
has_required_version() {
    "$1" -I -S -c '
import sys
sys.exit((sys.implementation.name, "%d.%d" % sys.version_info[:2], sys.abiflags) != ("cpython", sys.argv[1], ""))
' "$version" </dev/null >/dev/null 2>&1
}

can_create_venv() {
    "$1" -I -c 'import ensurepip, venv' </dev/null >/dev/null 2>&1
}

# Prints every possible interpreter, since the first on PATH may be a pyenv shim that fails in this directory.
list_interpreters() {
    echo "${PYTHON:-}"
    for name in "python$version" python3 python; do
        echo "$PATH" | tr : '\n' | sed "s|\$|/$name|"
    done
    printf '%s\n' "${PYENV_ROOT:-${HOME:-}/.pyenv}"/versions/*/bin/python3 \
        "${UV_PYTHON_INSTALL_DIR:-${XDG_DATA_HOME:-${HOME:-}/.local/share}/uv/python}"/*/bin/python3 \
        "$install_directory"/bin/python3 "$install_directory"/*/bin/python3
}

# Prints the first interpreter that passes all the checks named in the arguments.
find_interpreter() {
    list_interpreters | while IFS= read -r candidate; do
        for check in "$@"; do
            "$check" "$candidate" || continue 2
        done
        echo "$candidate"
        break
    done
}

install_with_conda() {
    for program in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        command -v "$program" >/dev/null || continue
        echo "Installing Python $version from conda-forge with $program"
        rm -rf "$install_directory"
        "$program" create --yes --quiet --prefix "$install_directory" --override-channels --channel conda-forge \
            "python=$version" python-gil >/dev/null && return
    done
    return 1
}

# Without a uv on PATH, any other Python installs one from the package index.
install_with_uv() {
    echo "Installing Python $version with uv"
    rm -rf "$install_directory"
    uv=uv
    if ! uv --version >/dev/null 2>&1; then
        bootstrap_python=$(find_interpreter can_create_venv)
        uv=$install_directory/.uv/bin/uv
        [ -n "$bootstrap_python" ] && "$bootstrap_python" -m venv "$install_directory/.uv" &&
            "$install_directory/.uv/bin/python" -m pip install --quiet --constraint requirements.lock uv || return
    fi
    UV_SYSTEM_CERTS=${UV_SYSTEM_CERTS:-1} "$uv" python install --no-bin --install-dir "$install_directory" "$version"
}

# .venv/postgresql remains, because a private database needs the major version of PostgreSQL that created it.
remove_environment() {
    (cd .venv && rm -rf bin include lib lib64 pyvenv.cfg .installed .installed-dev .compiled)
}

fail() {
    echo "error: $1" >&2
    exit 1
}

python=${1:-}
if [ -n "$python" ] && ! has_required_version "$python"; then
    fail "PYTHON=$python is not Python $version; omit PYTHON, and make finds or installs one"
fi
if has_required_version .venv/bin/python && [ -f .venv/pyvenv.cfg ]; then
    exit 0
fi
if [ -L .venv ] || [ -d .venv/conda-meta ]; then
    fail ".venv is a link or a conda environment, and not a virtual environment of Python $version; move it away"
fi
mkdir -p .venv

[ -n "$python" ] || python=$(find_interpreter has_required_version can_create_venv)
if [ -z "$python" ] && { install_with_conda || install_with_uv; }; then
    python=$(find_interpreter has_required_version can_create_venv)
fi
[ -n "$python" ] || fail "Python $version was not found and could not be installed; install it, then run make PYTHON=PATH"

if [ -f .venv/pyvenv.cfg ]; then
    echo "Replacing .venv, whose interpreter is not Python $version"
fi
echo "Creating .venv with $python"
remove_environment
"$python" -m venv --without-pip .venv || { remove_environment; exit 1; }
