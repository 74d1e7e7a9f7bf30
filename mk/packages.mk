# What the build and the tests need from outside. Only `packages`, `peers` and the goals listed in
# SETUP_GOALS install anything.

# Debian package, and a header or program by which any system shows that it has it.
BUILD_NEEDS := gcc:$(firstword $(CC)) libc6-dev:stdio.h libuv1-dev:uv.h \
	libprotobuf-c-dev:protobuf-c/protobuf-c.h protobuf-compiler:protoc protobuf-c-compiler:protoc-gen-c \
	spirv-headers:spirv/unified1/spirv.h libxxhash-dev:xxhash.h libzstd-dev:zstd.h \
	libsystemd-dev:systemd/sd-daemon.h libhiredis-dev:hiredis/hiredis.h \
	liburiparser-dev:uriparser/Uri.h libunistring-dev:unistr.h \
	libjansson-dev:jansson.h libvulkan-dev:vulkan/vk_layer.h
# Without these, all but GLSL still builds.
GLSL_PACKAGES := libshaderc-dev glslang-dev spirv-tools libseccomp-dev g++
BUILD_PACKAGES := $(foreach need,$(BUILD_NEEDS),$(firstword $(subst :, ,$(need)))) $(GLSL_PACKAGES)
DEMO_PACKAGES := $(BUILD_PACKAGES) glslang-tools
TEST_PACKAGES := $(DEMO_PACKAGES) clang libclang-rt-dev llvm glslc git libcmocka-dev \
	python3-pytest python3-pytest-xdist python3-protobuf \
	spirv-tools spirv-cross mesa-vulkan-drivers vulkan-tools vulkan-validationlayers xvfb \
	graphviz liblmdb-dev memcached redis-server systemd strace pkgconf dpkg-dev man-db \
	cmake ninja-build zstd
PORTABILITY_PACKAGES := locales musl-tools qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
	gcc-i686-linux-gnu libc6-dev-i386-cross gcc-mingw-w64-x86-64-win32 wine wine64
LINT_PACKAGES := clang-format clang-tidy flake8 mypy shellcheck
PIGLIT_PACKAGES := piglit libgl1-mesa-dri libegl1 libegl-mesa0 mesa-vulkan-drivers

# Newer than Debian's, whose validator rejects modules that are valid today.
PEER_PACKAGES := spirv-tools=2026.2 spirv-headers=1.4.350.0 mesa-lavapipe=26.2.3 glslang \
	libvulkan-headers
DEFAULT_PEERS := build/peers
PEERS ?= $(wildcard $(DEFAULT_PEERS))
export SHADERD_PEERS := $(abspath $(PEERS))

# Goals that install first and then run make again, and goals that compile nothing.
SETUP_GOALS := demo test piglit packages peers clean format uninstall
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) --no-print-directory

ifneq ($(filter-out $(SETUP_GOALS),$(or $(MAKECMDGOALS),all)),)
MISSING := $(shell CC='$(CC) $(CPPFLAGS)' sh mk/packages.sh missing $(BUILD_NEEDS))
$(if $(MISSING),$(error Missing, by Debian's names: $(MISSING). "make packages" installs them))
endif

# FOR is a list of BUILD, DEMO, TEST, LINT, PIGLIT and PORTABILITY.
FOR ?= BUILD
.PHONY: packages peers demo
packages:
	@sh mk/packages.sh install $(sort $(foreach purpose,$(FOR),$($(purpose)_PACKAGES)))

peers:
	$(if $(PEERS),,@sh mk/packages.sh peers $(abspath $(DEFAULT_PEERS)) $(PEER_PACKAGES))

demo:
	@$(MAKE) --no-print-directory packages FOR=DEMO
	@echo 'Building in $(BUILD)/' && $(MAKE) $(PARALLEL) --silent all
	@sh client/examples/demo/demo.sh $(BUILD)
