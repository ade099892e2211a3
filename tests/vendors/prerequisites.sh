#!/bin/sh
# Finds what pip cannot install, or takes it from conda-forge or the system's packages. Prints its path.
#   prerequisites.sh postgres|postgres-with-vectors|sqlite-python TOOLS_DIR
set -eu
tools=$2

from_conda_forge() {
    command -v micromamba >/dev/null || return 1
    prefix=$1 && shift
    echo "Installing $* from conda-forge into $prefix" >&2
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
}

# Root runs Postgres as another user, who may be unable to enter this checkout or root's home.
runnable() {
    if [ "$(id -u)" = 0 ]; then su -s /bin/sh nobody -c 'test -x "$0"' "$1"; else test -x "$1"; fi
}

postgres() {
    for initdb in /usr/lib/postgresql/*/bin/initdb "$(command -v initdb || true)" "$tools/conda-postgres/bin/initdb"; do
        if [ -x "$initdb" ] && runnable "$(realpath "$initdb")"; then dirname "$(realpath "$initdb")" && return; fi
    done
    return 1
}

install_postgres() {
    if [ "$(id -u)" != 0 ]; then from_conda_forge "$tools/conda-postgres" postgresql; return; fi
    command -v apt-get >/dev/null || return 1
    echo "Installing postgresql from the system's packages" >&2
    apt-get update -qq >&2 && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y postgresql >&2
}

# Hindsight needs pgvector, which Debian 12 lacks. Root's copy lies where another user can run it.
if [ "$(id -u)" = 0 ]; then with_vectors=/opt/memwarden-tests/pgvector; else with_vectors=$tools/conda-pgvector; fi

postgres_with_vectors() {
    for bin in /usr/lib/postgresql/*/bin "$with_vectors/bin"; do
        if [ -x "$bin/initdb" ] && [ -e "$("$bin/pg_config" --sharedir)/extension/vector.control" ]; then
            realpath "$bin" && return
        fi
    done
    return 1
}

# mcp-memory-service loads an SQLite extension, which some builds of Python cannot do.
sqlite_python() {
    for python in .venv/bin/python /usr/bin/python3 "$tools/conda-python/bin/python"; do
        if "$python" -c 'import sqlite3; sqlite3.Connection.enable_load_extension' 2>/dev/null; then
            echo "$python" && return
        fi
    done
    return 1
}

missing() { echo "The vendor tests need $1. Install it and try again." >&2 && exit 1; }

case $1 in
postgres) postgres || { install_postgres && postgres; } || missing "the PostgreSQL server (initdb)" ;;
postgres-with-vectors)
    postgres_with_vectors || { from_conda_forge "$with_vectors" postgresql pgvector && postgres_with_vectors; } ||
        missing "PostgreSQL with the pgvector extension, or micromamba"
    ;;
sqlite-python)
    sqlite_python || { from_conda_forge "$tools/conda-python" python=3.12 && sqlite_python; } ||
        missing "a Python that can load SQLite extensions"
    ;;
esac
