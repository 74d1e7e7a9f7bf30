#!/bin/sh
# demo.sh BUILD: compiles one shader twice, through a daemon and a cache that last only this long.
set -eu
PATH=$(cd "$1" && pwd):$PATH
scratch=$(mktemp -d)
export SHADERD_SOCKET="$scratch/socket" SHADERD_CACHE_DIR="$scratch/cache"
trap 'shaderctl stop 2>/dev/null || :; rm -rf "$scratch"' EXIT
cp "$(dirname "$0")/collatz.comp" "$scratch"
cd "$scratch"

step() {
    printf '\n# %s\n' "$1"
    shift
    echo "\$ $*"
    "$@" 2>&1
}

step 'Turn a GLSL shader into SPIR-V.' glslangValidator -V collatz.comp -o collatz.spv
step 'A miss: shaderctl starts a daemon, which compiles the shader.' \
    shaderctl compile -O collatz.spv -o first.ir
step 'The IR.' shaderctl show first.ir
step 'A hit: the same request is answered from the cache.' \
    shaderctl compile -O collatz.spv -o second.ir
cmp first.ir second.ir
step 'What the daemon counted.' shaderctl stats
