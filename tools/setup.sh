#!/bin/sh
# Make .venv, with the add-on, Orange, Qt and the test tools in it. Safe to run again.
# It prefers the Python in .python-version to python3. Set PYTHON to use another.
set -eu
cd "$(dirname "$0")/.."

apt_install() {
    [ "$(id -u)" = 0 ] && as_root="" || as_root=sudo
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@"
}

python=python$(cat .python-version)
"$python" --version >/dev/null 2>&1 || python=python3
python=${PYTHON:-$python}
is_new_enough() {
    "$1" -c "import sys; sys.exit(sys.version_info < (3, 11))" 2>/dev/null
}

if command -v apt-get >/dev/null; then
    "$python" -c "import ensurepip" 2>/dev/null || apt_install python3 python3-venv
    # What Qt's wheels need and do not carry. Newer releases add t64 to some of the names.
    missing=""
    for package in fonts-dejavu-core libasound2 libdbus-1-3 libegl1 libfontconfig1 libgbm1 libgl1 \
        libglib2.0-0 libnss3 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 \
        libxcomposite1 libxdamage1 libxkbcommon-x11-0 libxkbfile1 libxrandr2 libxtst6; do
        dpkg-query -W -f '${Status}\n' "$package" "${package}t64" 2>/dev/null |
            grep -q "ok installed" || missing="$missing $package"
    done
    if [ -n "$missing" ]; then
        echo "Installing system libraries for Qt:$missing"
        # shellcheck disable=SC2086
        apt_install $missing || apt_install $(echo "$missing" | sed 's/libasound2/&t64/')
    fi
fi

if ! is_new_enough .venv/bin/python; then
    if ! is_new_enough "$python"; then
        echo "The add-on needs Python 3.11 or later, and $python is $("$python" --version 2>&1)." >&2
        echo "Name a newer one, as in: PYTHON=python3.14 sh tools/setup.sh" >&2
        exit 1
    fi
    "$python" -m venv --clear .venv
fi
.venv/bin/python -m pip install --quiet --editable ".[qt,test]"
