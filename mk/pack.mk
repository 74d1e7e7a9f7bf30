# libshaderd-pack, with which a game reads a pack.
PACK_SONAME := libshaderd-pack.so.0
PACK_OBJECTS := $(call objects,cache/pack/code cache/pack/reader)
all: $(BUILD)/libshaderd-pack.a $(BUILD)/libshaderd-pack.so

# Its public names are weak, so that a program may link libshaderd.a, which has them too.
$(BUILD)/libshaderd-pack.o: $(PACK_OBJECTS)
	$(SEAL) --wildcard --weaken-symbol='shaderd_*'
$(BUILD)/libshaderd-pack.a: $(BUILD)/libshaderd-pack.o

$(BUILD)/$(PACK_SONAME): $(PACK_OBJECTS)
	$(LINK) -shared -Wl,-soname,$(PACK_SONAME) -o $@ $^ -lzstd
$(BUILD)/libshaderd-pack.so: $(BUILD)/$(PACK_SONAME)
	ln -sf $(PACK_SONAME) $@

$(BUILD)/bench/pack: $(BUILD)/obj/tests/bench/pack.o $(BUILD)/obj/libharness.a \
		$(BUILD)/libshaderd-pack.a
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lzstd
BENCHMARKS += $(BUILD)/bench/pack
