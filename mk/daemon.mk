all: $(BUILD)/shaderd

$(BUILD)/shaderd: $(BUILD)/obj/daemon/main.o $(SERVER) $(COMMON)
	$(LINK) -o $@ $^ $(SERVER_LIBS) $(COMMON_LIBS)

$(BUILD)/bench/load: $(call objects,tests/bench/load) $(BUILD)/obj/libharness.a $(CLIENT) \
		$(COMMON) | $(BUILD)/shaderd
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(COMMON_LIBS)
BENCHMARKS += $(BUILD)/bench/load
TEST_PROGRAMS += $(BUILD)/bench/load
