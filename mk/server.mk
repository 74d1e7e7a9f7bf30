all: $(BUILD)/shaderd

$(BUILD)/shaderd: $(BUILD)/obj/daemon/server/main.o $(SERVER) $(COMPILER) $(CACHE) $(PROTO)
	$(LINK) -o $@ $^ $(SERVER_LIBS) $(COMPILER_LIBS) $(CACHE_LIBS) $(PROTO_LIBS)

$(BUILD)/bench/load: $(call objects,tests/bench/load) $(BUILD)/obj/libharness.a $(CLIENT) \
		$(COMPILER) $(CACHE) $(PROTO) | $(BUILD)/shaderd
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(CLIENT_LIBS) $(COMPILER_LIBS) $(CACHE_LIBS) $(PROTO_LIBS)
BENCHMARKS += $(BUILD)/bench/load
TEST_PROGRAMS += $(BUILD)/bench/load
