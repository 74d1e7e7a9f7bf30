#!/bin/sh
# install.sh install|uninstall, with the variables that mk/install.mk sets.
# Both actions walk the one list below, so they cannot disagree.
set -eu
action=$1
umask 022
for folder in "$PREFIX" "$LIBDIR"; do
    case $folder in
    /*) ;;
    *) echo "PREFIX and LIBDIR must be absolute paths, which \"$folder\" is not." >&2 && exit 2 ;;
    esac
done

# place PATH COMMAND... has the command make the file, whose path it gets as its last argument.
# The old file is unlinked first, so programs that are running it keep their copy.
place() {
    target=$DESTDIR$1
    shift
    rm -f "$target"
    [ "$action" = install ] || return 0
    mkdir -p "$(dirname "$target")"
    "$@" "$target"
}

copy() { # MODE FOLDER FILE...
    mode=$1 folder=$2
    shift 2
    for file; do
        place "$folder/${file##*/}" install -m "$mode" "$file"
    done
}

escaped() {
    printf %s "$1" | sed 's/[\\|&]/\\&/g'
}

# The loader reads this path from the manifest's folder, so an installed tree can be moved.
manifests=$PREFIX/share/vulkan/explicit_layer.d
layer_folder=$(realpath -m --relative-to="$DESTDIR$manifests" "$DESTDIR$LIBDIR")
prefix_from_libdir=$(realpath -m --relative-to="$DESTDIR$LIBDIR" "$DESTDIR$PREFIX")

fill_in() { # TEMPLATE TARGET
    sed -e "s|/usr/bin/shaderd|\"$(escaped "$PREFIX")/bin/shaderd\"|" \
        -e "s|@PREFIX@|$(escaped "$PREFIX")|" -e "s|@LIBDIR@|$(escaped "$LIBDIR")|" \
        -e "s|@LAYER_FOLDER@|$(escaped "$layer_folder")|" -e "s|@VERSION@|$VERSION|" \
        -e "s|@PREFIX_FROM_LIBDIR@|$(escaped "$prefix_from_libdir")|" \
        -e "s|@LIBS@|$LIBS|" "$1" >"$2"
}

template() { # FOLDER FILE...
    folder=$1
    shift
    for file; do
        place "$folder/$(basename "$file" .in)" fill_in "$file"
    done
}

library() { # PATH, without .a or .so
    name=${1##*/}
    copy 644 "$LIBDIR" "$1.a"
    place "$LIBDIR/$name.so.$VERSION" install -m 644 "$1.so"
    place "$LIBDIR/$name.so.0" ln -s "$name.so.$VERSION"
    place "$LIBDIR/$name.so" ln -s "$name.so.0"
}

# The manual's links lead to where the same files are installed.
relink() { # PAGE TARGET
    sed -E -e 's,\]\((\.\./)?(docs/|client/(examples/)),](\3,g' \
        -e 's,\]\((\.\./)?include/,](../../../include/,g' \
        -e 's,\]\((\.\./)?proto/,](../../shaderd/,g' \
        -e 's,\]\(\.\./([A-Z]),](\1,g' "$1" >"$2"
}

# Below a home folder, systemd looks for user units only in share/.
case $PREFIX in
/usr | /usr/local) user_units=$PREFIX/lib/systemd/user ;;
*) user_units=$PREFIX/share/systemd/user ;;
esac

copy 755 "$PREFIX/bin" "$BUILD/shaderd" "$BUILD/shaderctl" "$BUILD/shaderd-glslc" "$BUILD/shaderd-opt"
if [ "$action" = uninstall ] || [ -e "$BUILD/shaderd-shaderc" ]; then
    copy 755 "$PREFIX/libexec" "$BUILD/shaderd-shaderc"
fi
copy 644 "$LIBDIR" "$BUILD/libVkLayer_shaderd.so"
library "$BUILD/install/libshaderd"
library "$BUILD/libshaderd-compiler"
library "$BUILD/libshaderd-pack"
template "$LIBDIR/pkgconfig" packaging/*.pc.in
template "$LIBDIR/cmake/shaderd" packaging/cmake/shaderd*
copy 644 "$PREFIX/include" include/*.h
copy 644 "$PREFIX/include/shaderd" include/shaderd/*.h
copy 644 "$PREFIX/share/shaderd" proto/*.proto
template "$manifests" client/layer/VkLayer_shaderd.json.in
template "$user_units" systemd/user/*
template "$PREFIX/lib/systemd/system" systemd/system/*
place "$PREFIX/lib/sysusers.d/shaderd.conf" install -m 644 systemd/shaderd.sysusers
template "$PREFIX/share/man/man1" docs/man/*.1
template "$PREFIX/share/man/man3" docs/man/*.3
place "$PREFIX/share/bash-completion/completions/shaderctl" install -m 644 packaging/completion.bash
place "$PREFIX/share/bash-completion/completions/shaderd" ln -s shaderctl
place "$PREFIX/share/bash-completion/completions/shaderd-glslc" ln -s shaderctl
place "$PREFIX/share/bash-completion/completions/shaderd-opt" ln -s shaderctl
manual=$PREFIX/share/doc/shaderd
copy 644 "$manual" LICENSE docs/*.svg
for page in README.md CHANGELOG.md docs/*.md; do
    place "$manual/${page##*/}" relink "$page"
done
find client/examples -type f ! -name '*.pyc' | while read -r example; do
    place "$manual/${example#client/}" install -m 644 "$example"
done

if [ "$action" = uninstall ]; then
    for folder in "$PREFIX/include/shaderd" "$PREFIX/share/shaderd" "$manual" "$LIBDIR/cmake/shaderd"; do
        find "$DESTDIR$folder" -type d -empty -delete 2>/dev/null || :
    done
fi

# The dynamic linker finds a library in /usr/local/lib only through its cache.
case $(id -u):$DESTDIR$LIBDIR in
0:/usr/lib* | 0:/usr/local/lib*) ldconfig ;;
esac
echo "shaderd $VERSION: ${action}ed in $DESTDIR$PREFIX"
