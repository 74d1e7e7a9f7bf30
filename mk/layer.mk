# The Vulkan layer.
LAYER := $(BUILD)/libVkLayer_shaderd.so
LAYER_MANIFEST := $(BUILD)/VkLayer_shaderd.json
all: $(LAYER) $(LAYER_MANIFEST)

$(LAYER): $(call objects,client/layer) $(CLIENT) $(CACHE) $(PROTO) client/layer/exports.map
	$(LINK) -shared -Wl,--version-script=$(filter %.map,$^) -o $@ $(filter-out %.map,$^) \
		$(CLIENT_LIBS) $(CACHE_LIBS) $(PROTO_LIBS)

$(LAYER_MANIFEST): client/layer/VkLayer_shaderd.json.in
	@mkdir -p $(@D)
	sed 's|@LAYER_FOLDER@|.|' $< > $@

# Piglit's tests without the layer and with it. It also records Zink's modules, in piglit/spirv.
PIGLIT_COUNT ?= 5000
.PHONY: piglit
piglit:
	@$(MAKE) --no-print-directory packages FOR='TEST PIGLIT'
	@$(MAKE) $(PARALLEL) --silent all
	$(PYTHON) -m tests.piglit.suite $(BUILD)/piglit --count $(PIGLIT_COUNT) $(PIGLIT_FLAGS)
