#!/bin/sh
# build.sh FOLDER, with the variables that mk/install.mk sets, writes a .deb there.
set -eu
umask 022
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/debian/shaderd
libdir=/usr/lib/$(dpkg-architecture -qDEB_HOST_MULTIARCH)
architecture=$(dpkg --print-architecture)

DESTDIR=$root PREFIX=/usr LIBDIR=$libdir sh packaging/install.sh install >/dev/null
cp "$root/usr/share/doc/shaderd/LICENSE" "$root/usr/share/doc/shaderd/copyright"
gzip -9n "$root"/usr/share/man/man?/*
strip --strip-debug --enable-deterministic-archives "$root$libdir"/*.a
set -- "$1" "$root"/usr/bin/* "$root$libdir"/*.so."$VERSION" \
    "$root$libdir/libVkLayer_shaderd.so"
[ ! -d "$root/usr/libexec" ] || set -- "$@" "$root"/usr/libexec/*
package=$1/shaderd_${VERSION}_$architecture.deb
shift
strip --strip-unneeded "$@"

mkdir "$root/DEBIAN"
install -m 755 packaging/debian/postinst packaging/debian/postrm "$root/DEBIAN"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
for library in "$root$libdir"/*.so.0; do
    echo "$(basename "$library" .so.0) 0 shaderd (>= $VERSION)"
done >"$root/DEBIAN/shlibs"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

# dpkg-shlibdeps wants to be in a source package, and to see no static program.
for file; do
    shift
    if readelf --dynamic "$file" | grep -q NEEDED; then set -- "$@" "$file"; fi
done
touch "$scratch/debian/control"
depends=$(cd "$scratch" && dpkg-shlibdeps -O "$@")

cat >"$root/DEBIAN/control" <<CONTROL
Package: shaderd
Version: $VERSION
Architecture: $architecture
Maintainer: $MAINTAINER
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}, init-system-helpers (>= 1.52)
Suggests: libvulkan1, libprotobuf-c-dev, libzstd-dev, libjansson-dev
Section: devel
Priority: optional
Description: SPIR-V compilation daemon with a shared cache
 Compiles GLSL, specializes, optimizes and reflects SPIR-V, and serves the
 results from a cache that all of a user's processes share. Includes the daemon,
 its command lines, the libraries with their headers, and a Vulkan layer.
CONTROL
dpkg-deb --root-owner-group --build "$root" "$package"
