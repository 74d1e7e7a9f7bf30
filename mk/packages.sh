#!/bin/sh
# Checks for, and installs, what mk/packages.mk lists.
set -eu

# missing PACKAGE:HEADER_OR_PROGRAM... prints the packages that the system lacks.
missing() {
    probe=
    for need; do
        package=${need%%:*} sign=${need#*:}
        case $sign in
        *.h) probe="$probe#if !__has_include(<$sign>)\n$package\n#endif\n" ;;
        *) command -v "$sign" >/dev/null || echo "$package" ;;
        esac
    done
    # With no compiler, every header counts as missing.
    printf %b "$probe" | { $CC -E -P -x c - 2>/dev/null || grep -v '^#'; } | grep .
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# install PACKAGE...
install() {
    if ! command -v apt-get >/dev/null; then
        echo "Without apt-get nothing is installed. On Debian the packages are: $*"
        return
    fi
    for package; do
        shift
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            set -- "$@" "$package"
    done
    [ $# -eq 0 ] && return
    echo "Installing with apt-get: $*"
    as_root apt-get -qq update
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@"
}

# peers FOLDER PACKAGE...
peers() {
    folder=$1
    shift
    if ! command -v micromamba >/dev/null; then
        echo "micromamba is not installed, so the checks that need conda-forge's tools will skip."
        return
    fi
    echo "Installing from conda-forge into $folder: $*"
    # Half a folder would pass for a whole one next time.
    trap 'rm -rf "$folder"' EXIT
    trap 'exit 130' INT TERM
    if micromamba create --yes --quiet --prefix "$folder" --channel conda-forge "$@"; then
        trap - EXIT
    else
        echo "That failed, so the checks that need these tools will skip."
    fi
}

"$@"
