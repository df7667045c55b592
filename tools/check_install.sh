#!/bin/bash
# Install into fresh environments outside the checkout, and check the result there.
# Usage: tools/check_install.sh [wheel] [sdist] [git] [3.39] [3.40] [3.41] [qt5] [qt6.5] [py3.15]
# The default is all of them.
#   wheel        into Orange 3.39 as its installer has it; runs the tutorials there
#   sdist, git   into the latest Orange
#   3.39-3.41    the wheel into that installer's Orange; runs all the tests there
#   qt5, qt6.5   run all the tests on the PyQt of the conda installer, or of the Intel Mac one
#   py3.15       runs all the tests on Python 3.15, for which it compiles parts of Orange
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
temp_directory=$(mktemp -d)
trap 'rm -rf "$temp_directory"' EXIT
cd "$temp_directory"
export QT_QPA_PLATFORM=offscreen XDG_CONFIG_HOME=$temp_directory XDG_DATA_HOME=$temp_directory

checkout_python=python$(cat "$checkout/.python-version")

create_environment() {
    rm -rf env
    "$1" -m venv env
    shift
    env/bin/pip install --quiet "$@"
}

build_distribution() {
    if [ ! -d dist ]; then
        "$checkout_python" -m venv builder
        builder/bin/pip install --quiet build
        builder/bin/python -m build --outdir dist "$checkout" >build.log 2>&1 || cat build.log >&2
    fi
    ls dist/*"$1"
}

# Fails if any package that was there has another version afterwards.
install_and_check() {
    env/bin/pip freeze >before.txt
    env/bin/pip install --quiet "$1"
    env/bin/pip freeze >after.txt
    if grep -Fvx -f after.txt before.txt; then
        echo "Installing the add-on moved the packages above." >&2
        exit 1
    fi
    env/bin/python -I "$checkout/tools/check_installed.py"
    env/bin/python -I -m orangecontrib.intervalrough --no-window 2>/dev/null | grep "PNN: accuracy"
}

create_installer_environment() {
    # The older installers' packages have no builds for Python 3.13.
    if [ "$1" = 3.41 ]; then python=python3.13; else python=python3.11; fi
    create_environment "${INSTALLER_PYTHON:-$python}" -r "$checkout/tools/installers/orange-$1.txt" \
        Orange3-Associate
}

run_tests() {
    env/bin/pip install --quiet --editable "$checkout[test]"
    (cd "$checkout" && "$temp_directory/env/bin/python" -m pytest -q -n auto)
}

for kind in ${@:-wheel sdist git 3.39 3.40 3.41 qt5 qt6.5 py3.15}; do
    echo "== $kind"
    case $kind in
    wheel)
        create_installer_environment 3.39
        install_and_check "$(build_distribution .whl)"
        for tutorial in env/lib/*/site-packages/orangecontrib/intervalrough/tutorials/*.ows; do
            basename "$tutorial"
            env/bin/python -I -m orangecontrib.intervalrough --no-window "$tutorial" >/dev/null
        done
        ;;
    sdist | git)
        create_environment "$checkout_python" Orange3 Orange3-Associate PyQt6 PyQt6-WebEngine
        if [ "$kind" = git ]; then source="git+file://$checkout"; else source=$(build_distribution .tar.gz); fi
        install_and_check "$source"
        ;;
    3.39 | 3.40 | 3.41)
        create_installer_environment "$kind"
        install_and_check "$(build_distribution .whl)"
        run_tests
        ;;
    qt5 | qt6.5)
        grep -v PyQt6 "$checkout/tools/installers/orange-3.41.txt" >requirements.txt
        if [ "$kind" = qt5 ]; then
            printf '%s\n' PyQt5 PyQtWebEngine
        else
            printf '%s~=6.5.0\n' PyQt6 PyQt6-Qt6 PyQt6-WebEngine PyQt6-WebEngine-Qt6
        fi >>requirements.txt
        create_environment "${INSTALLER_PYTHON:-python3.13}" -r requirements.txt
        run_tests
        ;;
    py3.15)
        create_environment python3.15 Orange3 PyQt6 PyQt6-WebEngine
        run_tests
        ;;
    *) echo "Unknown check: $kind" >&2 && exit 2 ;;
    esac
done
