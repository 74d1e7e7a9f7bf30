# The cache's benchmarks, which start the daemon of the same build.
CACHE_BENCH := $(BUILD)/obj/tests/bench/cache
$(BUILD)/bench/hit: $(CACHE_BENCH)/peers.o
$(BUILD)/bench/hit: LDLIBS += -llmdb
$(BUILD)/bench/hit $(BUILD)/bench/team: $(BUILD)/bench/%: $(CACHE_BENCH)/%.o $(CACHE_BENCH)/stage.o \
		$(HARNESS) $(CLIENT) $(COMMON) | $(BUILD)/shaderd
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS) $(COMMON_LIBS)

BENCHMARKS += $(BUILD)/bench/hit $(BUILD)/bench/team
