# The programs that prove the compiler right, and the benchmarks.
HARNESS := $(BUILD)/obj/libharness.a
$(HARNESS): $(call objects,tests/harness)

# Newer Vulkan headers add shader objects to the runner.
$(BUILD)/obj/tests/gpu/%.o: PROJECT_CPPFLAGS += $(if $(PEERS),-isystem $(PEERS)/include)
$(BUILD)/tests/gpu/run_shaders: $(call objects,tests/gpu) $(HARNESS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lvulkan -ljansson
TEST_PROGRAMS += $(BUILD)/tests/gpu/run_shaders

$(BUILD)/bench/compile: $(BUILD)/obj/tests/bench/compile.o $(HARNESS) $(COMPILER) $(PROTO)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(COMPILER_LIBS) $(PROTO_LIBS)

$(BUILD)/bench/mesa-translate: $(BUILD)/obj/tests/bench/peers/mesa_translate.o $(HARNESS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -ldl

$(BUILD)/obj/tests/bench/peers/spirv_opt_time.o: PROJECT_CPPFLAGS += -isystem $(PEERS)/include
$(BUILD)/bench/spirv-opt-time: $(BUILD)/obj/tests/bench/peers/spirv_opt_time.o $(HARNESS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -L$(PEERS)/lib -Wl,-rpath,$(abspath $(PEERS))/lib \
		-lSPIRV-Tools-opt -lSPIRV-Tools

BENCHMARKS += $(BUILD)/bench/compile
TEST_PROGRAMS += $(BUILD)/bench/compile

.PHONY: benchmarks
.SECONDEXPANSION:
benchmarks: $$(BENCHMARKS)
