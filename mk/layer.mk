# The Vulkan layer.
LAYER := $(BUILD)/libVkLayer_shaderd.so
LAYER_MANIFEST := $(BUILD)/VkLayer_shaderd.json
all: $(LAYER) $(LAYER_MANIFEST)

$(LAYER): $(call objects,client/layer) $(CLIENT) $(COMMON) client/layer/exports.map
	$(LINK) -shared -Wl,--version-script=$(filter %.map,$^) -o $@ $(filter-out %.map,$^) \
		$(COMMON_LIBS)

$(LAYER_MANIFEST): client/layer/VkLayer_shaderd.json.in
	@mkdir -p $(@D)
	sed 's|@LAYER_FOLDER@|.|' $< > $@

.SECONDEXPANSION:
$(BUILD)/tests/layer/scenarios: $(call objects,tests/layer)
$(BUILD)/bench/layer: $(BUILD)/obj/tests/bench/layer.o $(BUILD)/obj/tests/gpu/device.o
$(BUILD)/tests/layer/scenarios $(BUILD)/bench/layer: $$(HARNESS) $(CLIENT) $(COMMON)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) -lcmocka -lvulkan -lxxhash -lm \
		$(COMMON_LIBS)
test-programs: $(BUILD)/tests/layer/scenarios
$(BUILD)/tests/tools/trace_ray: $(BUILD)/obj/tests/gpu/device.o
$(BUILD)/tests/tools/trace_ray: LDLIBS += -lvulkan
BENCHMARKS += $(BUILD)/bench/layer

# Piglit's tests without the layer and with it. It also records Zink's modules, in piglit/spirv.
PIGLIT_COUNT ?= 5500
.PHONY: piglit
piglit:
	@$(MAKE) --no-print-directory packages FOR='TEST PIGLIT'
	@$(MAKE) $(PARALLEL) --silent all
	$(PYTHON) -m tests.piglit.suite $(BUILD)/piglit --count $(PIGLIT_COUNT) $(PIGLIT_FLAGS)
