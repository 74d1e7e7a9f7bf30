# libshaderd-compiler, and the compiler's identity.
COMPILER_SONAME := libshaderd-compiler.so.0
all: $(BUILD)/libshaderd-compiler.a $(BUILD)/libshaderd-compiler.so

# The rest needs more than the C library, or serves only the daemon's tests.
COMPILER_FILES := $(sort $(shell find base compiler formats -name '*.[ch]'))
HOSTED_ONLY := %/json.c compiler/identity.c compiler/validation.c compiler/ir/validate%
STANDALONE_SOURCES := $(filter-out $(HOSTED_ONLY),$(filter %.c,$(COMPILER_FILES)))

# Its public names are weak, so that a program may link libshaderd.a, which has them too.
$(BUILD)/libshaderd-compiler.o: $(STANDALONE_SOURCES:%.c=$(BUILD)/obj/%.o)
	$(SEAL) --wildcard --weaken-symbol='shaderd_*'
$(BUILD)/libshaderd-compiler.a: $(BUILD)/libshaderd-compiler.o

$(BUILD)/$(COMPILER_SONAME): $(STANDALONE_SOURCES:%.c=$(BUILD)/obj/%.o)
	$(LINK) -shared -Wl,-soname,$(COMPILER_SONAME) -o $@ $^ -lm
$(BUILD)/libshaderd-compiler.so: $(BUILD)/$(COMPILER_SONAME)
	ln -sf $(COMPILER_SONAME) $@

$(BUILD)/tests/portable/digests: $(BUILD)/obj/tests/portable/digests.o $(BUILD)/libshaderd-compiler.a
	@mkdir -p $(@D)
	$(LINK) -Wl,--wrap=malloc -o $@ $^ -lm
TEST_PROGRAMS += $(BUILD)/tests/portable/digests

$(BUILD)/obj/tests/unit/compiler_library_test.o: PROJECT_CPPFLAGS += \
	-DTEST_SHADER='"$(abspath tests/released/0.1.0/collatz.spv)"'

# The identity is a digest of the code that can change an output, without its comments and layout,
# so no change can meet an older one's results and no other change empties a cache.
CANNOT_CHANGE_OUTPUT := base/% compiler/api/% compiler/identity.c compiler/valid% compiler/ir/valid%
IDENTITY_FILES := $(filter-out $(CANNOT_CHANGE_OUTPUT),$(COMPILER_FILES)) base/bits.h base/float_mode.c \
	base/message.c $(addprefix include/shaderd/,compile.h ir_format.h ir_walk.h pipeline.h reflection.h)
$(BUILD)/gen/compiler_identity.h: $(IDENTITY_FILES) mk/code-only.awk
	@mkdir -p $(@D)
	@awk -f mk/code-only.awk $(IDENTITY_FILES) > $@.code
	@printf '#define COMPILER_IDENTITY "%.32s"\n' "$$(sha256sum < $@.code)" > $@
GENERATED_HEADERS += $(BUILD)/gen/compiler_identity.h
$(BUILD)/obj/compiler/identity.o: $(BUILD)/gen/compiler_identity.h

# Rewrites the list from which CMake and other build systems take the library's files.
.PHONY: sources grammar
SOURCE_LIST ?= compiler/sources.txt
sources:
	@printf '%s\n' $(STANDALONE_SOURCES) > '$(SOURCE_LIST)'

# Regenerates the opcode tables from the SPIRV-Headers below PEERS. Older ones are refused.
grammar:
	python3 formats/grammar/generate.py $(PEERS)/include/spirv/unified1 formats/grammar
