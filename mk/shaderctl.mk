# Linked statically, the whole process takes less time than loading shared libraries would.
# Sanitizers need the dynamic linker, and a distribution may prefer it: STATIC= turns this off.
STATIC ?= $(if $(SANITIZE),,-static-pie)

all: $(BUILD)/shaderctl
$(BUILD)/shaderctl: $(call objects,client/cli) $(BUILD)/obj/client/layer/session.o $(CLIENT) \
		$(COMMON)
	$(LINK) $(STATIC) -o $@ $^ -ljansson -lunistring $(COMMON_LIBS)
