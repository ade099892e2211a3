#!/bin/sh
# Installs Chromium and promtool from the system's packages, where they are missing. It starts no service.
set -eu
cd "$(dirname "$0")/../.."
tools=$PWD/.tools
PATH=$tools/bin:$PATH

has() {
    command -v "$1" >/dev/null 2>&1
}

apt_get() {
    has apt-get || { echo "error: put chromium and promtool on PATH; there is no apt-get to install them" >&2 && exit 1; }
    if [ "$(id -u)" = 0 ]; then as_root=; else as_root=sudo; fi
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@"
}

if ! has chromium && ! has chromium-browser && ! has google-chrome; then
    echo "Installing the system package chromium."
    apt_get update
    apt_get install --no-install-recommends chromium fonts-liberation
fi

if ! has promtool; then
    # Installing the package would start a Prometheus server, so it is only unpacked.
    echo "Unpacking promtool from the system's packages into .tools/promtool."
    apt_get update
    mkdir -p "$tools/promtool" "$tools/bin"
    cd "$tools/promtool"
    apt-get -qq download promtool 2>/dev/null || apt-get -qq download prometheus
    for package in *.deb; do dpkg-deb -x "$package" . && rm "$package"; done
    ln -sf "$PWD/usr/bin/promtool" "$tools/bin/promtool"
fi
