# The programs that prove the compiler right, and the benchmarks.
HARNESS := $(BUILD)/obj/libharness.a
# The harness takes its compile options from shaderctl's parser.
$(HARNESS): $(call objects,tests/harness) $(filter-out %/main.o,$(call objects,client/cli))

# Newer Vulkan headers add shader objects to the runner.
$(BUILD)/obj/tests/gpu/%.o: PROJECT_CPPFLAGS += $(if $(PEERS),-isystem $(PEERS)/include)
$(BUILD)/tests/gpu/run_shaders: $(call objects,tests/gpu) $(HARNESS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lvulkan -ljansson
TEST_PROGRAMS += $(BUILD)/tests/gpu/run_shaders

$(BUILD)/bench/compile: $(BUILD)/obj/tests/bench/compile.o $(HARNESS) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(COMMON_LIBS)

$(BUILD)/bench/mesa-translate: $(BUILD)/obj/tests/bench/peers/mesa_translate.o $(HARNESS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -ldl

$(BUILD)/obj/tests/bench/peers/spirv_opt_time.o: PROJECT_CPPFLAGS += -isystem $(PEERS)/include
$(BUILD)/bench/spirv-opt-time: $(BUILD)/obj/tests/bench/peers/spirv_opt_time.o $(HARNESS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -L$(PEERS)/lib -Wl,-rpath,$(abspath $(PEERS))/lib \
		-lSPIRV-Tools-opt -lSPIRV-Tools

CLIENT_BENCHMARKS := $(BUILD)/bench/interfaces $(BUILD)/bench/variants
$(CLIENT_BENCHMARKS): $(BUILD)/%: $(BUILD)/obj/tests/%.o $(HARNESS) $(CLIENT) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(COMMON_LIBS)

BENCHMARKS += $(BUILD)/bench/compile $(CLIENT_BENCHMARKS) \
	$(if $(PEERS),$(BUILD)/bench/mesa-translate $(BUILD)/bench/spirv-opt-time)
TEST_PROGRAMS += $(BUILD)/bench/compile
PROOF_PROGRAMS := $(BUILD)/tests/tools/compile_batch $(BUILD)/tests/gpu/run_shaders

ZINK ?= $(BUILD)/piglit/spirv
PROGRAM_COUNT ?= 20000

.PHONY: benchmarks bench random-programs graphs differential
.SECONDEXPANSION:
benchmarks: $$(BENCHMARKS)

bench: all benchmarks $(PROOF_PROGRAMS)
	@$(PYTHON) -m tests.bench.suite --zink $(ZINK) $(if $(PUBLISH),--publish) $(SECTIONS)

random-programs: $(PROOF_PROGRAMS)
	$(PYTHON) -m tests.proof.programs.trial --count $(PROGRAM_COUNT) --keep $(BUILD)/random-programs

graphs: $(PROOF_PROGRAMS)
	$(PYTHON) -m tests.proof.graphs.trial --size 2 3 4 5 --keep $(BUILD)/graphs
	$(PYTHON) -m tests.proof.graphs.trial --size 6 8 10 12 16 --sample 2000 --keep $(BUILD)/graphs

differential: $(PROOF_PROGRAMS)
	$(if $(CORPUS),,$(error Pass CORPUS=DIR, a folder of real modules))
	$(PYTHON) -m tests.proof.differential.compare $(CORPUS)
	$(PYTHON) -m tests.proof.differential.compare --specialize $(CORPUS)
