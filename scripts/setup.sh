# Shared by the scripts and tests/lab/install. Each step is skipped when it has nothing to do.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
VENV="$ROOT/.venv"

fail() {
    echo "$1" >&2
    exit 1
}

# need_program PROGRAM PACKAGE: install PACKAGE with the system's package manager if PROGRAM is missing.
need_program() {
    command -v "$1" >/dev/null || install_package "$2"
}

install_package() {
    local install answer
    if command -v apt-get >/dev/null; then install="apt-get update -qq && apt-get install -y -qq --no-install-recommends $1"
    elif command -v dnf >/dev/null; then install="dnf install -y $1"
    elif command -v pacman >/dev/null; then install="pacman -S --noconfirm $1"
    elif command -v apk >/dev/null; then install="apk add $1"
    elif command -v brew >/dev/null; then install="brew install $1"
    else fail "Coral needs $1, and found no package manager that it knows. Install $1, then run this again."
    fi
    if [ "$(id -u)" != 0 ]; then
        [[ $install == brew* ]] || install="sudo sh -c '$install'"
        read -r -p "Coral needs $1. Run: $install ? [y/N] " answer || true
        [[ $answer == [yY]* ]] || fail "Install $1, then run this again."
    fi
    sh -c "$install" >&2
}

need_venv() {
    [ -x "$VENV/bin/uv" ] && return
    local python
    for python in python3 python3.15 ""; do
        [ -n "$python" ] || fail "Coral needs Python 3.15 or newer."
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 15))' 2>/dev/null && break
    done
    # Debian and Ubuntu ship Python without the part that puts pip in a virtual environment.
    "$python" -c 'import ensurepip' 2>/dev/null || install_package "$python-venv"
    echo "Creating $VENV" >&2
    "$python" -m venv "$VENV"
    "$VENV/bin/pip" install --quiet uv
}

# orjson's wheels need glibc 2.39. With an older one it is compiled, and its build fetches Rust if there is none.
need_compiler_on_old_glibc() {
    local libc package=gcc
    libc=$(getconf GNU_LIBC_VERSION 2>/dev/null) || return 0
    printf '%s\n' "glibc 2.39" "$libc" | sort --version-sort --check=quiet && return
    ! command -v apt-get >/dev/null || package=build-essential
    need_program cc "$package"
}

# need_requirements NAME: install requirements/NAME.txt and this checkout.
need_requirements() {
    need_venv
    local stamp="$VENV/installed-$1" pins="$ROOT/requirements/$1.txt" wanted
    wanted=$(cat "$pins" "$ROOT/pyproject.toml" | cksum)
    [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && return
    need_compiler_on_old_glibc
    echo "Installing the pinned dependencies" >&2
    UV_NATIVE_TLS=1 "$VENV/bin/uv" pip install --quiet --compile-bytecode --python "$VENV" \
        --requirements "$pins" --editable "$ROOT"
    echo "$wanted" >"$stamp"
}

# Sets POSTGRES_BIN. Debian keeps the server's programs off PATH.
need_postgres() {
    local initdb try
    for try in before after; do
        initdb=$(ls -d /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -1 || true)
        initdb=${initdb:-$(command -v initdb || true)}
        [ -z "$initdb" ] || { POSTGRES_BIN=$(dirname "$initdb") && return; }
        [ "$try" = after ] || install_package postgresql
    done
    fail "PostgreSQL's initdb is not on PATH."
}

need_node() {
    need_program node nodejs
    need_program npm npm
    [ "$(node -p 'parseInt(process.versions.node)')" -ge 26 ] ||
        fail "The tests of real agent CLIs need Node.js 26 or newer. This is $(node --version)."
}
