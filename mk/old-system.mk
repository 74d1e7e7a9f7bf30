# The oldest C library that is supported, under the newest gcc and protobuf-c, for
# tests/portable/test_old_system.py. It is large, so only `make old-system` installs it.
OLD_SYSTEM_PACKAGES := sysroot_linux-64=2.28 gcc_impl_linux-64=15 protobuf-c libuv zstd jansson \
	libhiredis libsystemd0 xxhash uriparser libunistring spirv-headers libvulkan-headers
OLD_SYSTEM ?= $(wildcard build/old-system)
export SHADERD_OLD_SYSTEM := $(abspath $(OLD_SYSTEM))

.PHONY: old-system
old-system:
	$(if $(OLD_SYSTEM),,@sh mk/packages.sh peers $(abspath build/old-system) $(OLD_SYSTEM_PACKAGES))
