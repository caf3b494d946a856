# Sourced by the other scripts. Moves to the repository's root, and defines `python_with`.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=${CARGO_TARGET_DIR:-$PWD/target}

# Makes the virtual environment .venv if there is none, installs into it, and activates it.
python_with() {
    [ -x .venv/bin/pip ] || python3 -m venv .venv
    export VIRTUAL_ENV=$PWD/.venv PATH=$PWD/.venv/bin:$PATH
    pip install --quiet --disable-pip-version-check "$@"
}
