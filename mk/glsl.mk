# GLSL: shaderd-glslc, and shaderd-shaderc, the helper that holds libshaderc. SHADERC is the prefix
# of a shaderc to use in place of the system's, or "no". Without one the helper is left out.
all: $(BUILD)/shaderd-glslc
$(BUILD)/shaderd-glslc: $(call objects,client/glslc) \
		$(addprefix $(BUILD)/obj/client/cli/,files.o memory.o messages.o) $(CLIENT) $(COMMON)
	$(LINK) $(STATIC) -o $@ $^ $(COMMON_LIBS)

HELPER := $(BUILD)/shaderd-shaderc
SANDBOX_PROBE := $(BUILD)/tests/sandbox_probe
SHADERC_PREFIX := $(abspath $(filter-out no,$(SHADERC)))
FIND_SHADERC = CC='$(CC) $(CPPFLAGS) $(LDFLAGS)' PREFIX='$(SHADERC_PREFIX)' sh mk/shaderc.sh
SHADERC_LIBS := $(if $(filter no,$(SHADERC)),,$(shell $(FIND_SHADERC) libraries))

ifeq ($(SHADERC_LIBS),)
GLSL_LACKS = $(if $(SHADERC),libseccomp and a shaderc below $(SHADERC),$(GLSL_PACKAGES))
.PHONY: no-helper
all: no-helper
no-helper:
	@rm -f $(HELPER)
	@$(if $(filter no,$(SHADERC)),:,echo 'Building without GLSL, which needs $(GLSL_LACKS)')
else
all: $(HELPER)

# The helper has objects of its own, since no sanitizer can run within its sandbox.
HELPER_SOURCES := $(wildcard daemon/glsl/helper/*.c) proto/source.c proto/source_limits.c
HELPER_OBJECTS := $(HELPER_SOURCES:%.c=$(BUILD)/obj/helper/%.o) $(BUILD)/obj/helper/source.pb-c.o
SHADERC_USERS := $(HELPER_OBJECTS) $(call objects,daemon/glsl/helper tests/glsl)
$(SHADERC_USERS): $(BUILD)/gen/shaderc_build.h | $(GENERATED_HEADERS)
$(SHADERC_USERS): PROJECT_CPPFLAGS += $(if $(SHADERC_PREFIX),-isystem $(SHADERC_PREFIX)/include)
$(HELPER_OBJECTS): PROJECT_CFLAGS := $(filter-out $(SANITIZER_FLAGS),$(PROJECT_CFLAGS))
$(BUILD)/obj/helper/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE)
$(BUILD)/obj/helper/source.pb-c.o: $(BUILD)/gen/source.pb-c.c
	@mkdir -p $(@D)
	$(COMPILE) -w

$(HELPER) $(SANDBOX_PROBE): SANITIZER_FLAGS :=
$(HELPER): $(HELPER_OBJECTS)
	$(LINK) -o $@ $^ $(SHADERC_LIBS) -lseccomp $(PROTO_LIBS) -lm

TEST_PROGRAMS += $(SANDBOX_PROBE)
$(SANDBOX_PROBE): tests/glsl/sandbox_probe.c $(BUILD)/obj/helper/daemon/glsl/helper/sandbox.o
	@mkdir -p $(@D)
	$(LINK) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(WARNINGS) -o $@ $^ -lseccomp

BENCHMARKS += $(BUILD)/bench/glsl $(BUILD)/bench/shaderc-time
$(BUILD)/bench/glsl: $(BUILD)/obj/tests/bench/glsl.o $(BUILD)/obj/libharness.a $(BUILD)/libshaderd.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(COMMON_LIBS)
$(BUILD)/bench/shaderc-time: $(BUILD)/obj/tests/glsl/shaderc_time.o $(BUILD)/obj/libharness.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(SHADERC_LIBS) -lm

# Rewritten only when another shaderc is chosen.
$(BUILD)/gen/shaderc-libraries: always
	@mkdir -p $(@D)
	@echo '$(SHADERC_LIBS)' | cmp -s - $@ || echo '$(SHADERC_LIBS)' > $@

$(BUILD)/gen/shaderc_build.h: $(HELPER_SOURCES) $(wildcard daemon/glsl/helper/*.h) proto/source.proto \
		$(filter %.a,$(SHADERC_LIBS)) mk/shaderc.sh $(BUILD)/gen/shaderc-libraries
	@mkdir -p $(@D)
	@$(FIND_SHADERC) header $(filter-out $(BUILD)/%,$^) > $@
endif
