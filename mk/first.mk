# Linked as a user's program is, to the shared library.
$(BUILD)/bench/first: $(BUILD)/obj/tests/bench/first.o $(BUILD)/libshaderd.so \
		$(BUILD)/obj/libharness.a $(COMMON)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -Wl,-rpath,$(abspath $(BUILD)) $(COMMON_LIBS)
BENCHMARKS += $(BUILD)/bench/first
