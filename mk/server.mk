all: $(BUILD)/shaderd

$(BUILD)/shaderd: $(BUILD)/obj/daemon/server/main.o $(SERVER) $(COMPILER) $(CACHE) $(PROTO)
	$(LINK) -o $@ $^ $(SERVER_LIBS) $(COMPILER_LIBS) $(CACHE_LIBS) $(PROTO_LIBS)
