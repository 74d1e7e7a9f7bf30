$(BUILD)/gen/shaderd.pb-c.c $(BUILD)/gen/shaderd.pb-c.h &: proto/shaderd.proto
	@mkdir -p $(@D)
	protoc --proto_path=proto --c_out=$(@D) $<

$(BUILD)/obj/gen/shaderd.pb-c.o: $(BUILD)/gen/shaderd.pb-c.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -w -c -o $@ $<
