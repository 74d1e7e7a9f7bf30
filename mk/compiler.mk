all: $(COMPILER)

# Folding must round each operation by itself, as a shader does.
$(BUILD)/obj/compiler/%.o: PROJECT_CFLAGS += -ffp-contract=off

# The compiler's identity is a digest of its source, so no change can meet an older one's results.
COMPILER_SOURCES := $(sort $(shell find base compiler formats -type f))
$(BUILD)/gen/compiler_identity.h: $(COMPILER_SOURCES)
	@mkdir -p $(@D)
	@printf '#define COMPILER_IDENTITY "%.32s"\n' "$$(cat $^ | sha256sum)" > $@
GENERATED_HEADERS += $(BUILD)/gen/compiler_identity.h
$(BUILD)/obj/compiler/identity.o: $(BUILD)/gen/compiler_identity.h

# Regenerates the opcode tables from the grammar that conda-forge's spirv-headers installs.
.PHONY: grammar
grammar:
	python3 formats/grammar/generate.py $(PEERS)/include/spirv/unified1 formats/grammar
