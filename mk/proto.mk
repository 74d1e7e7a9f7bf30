ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
$(BUILD)/obj/proto/hash_avx2.o: PROJECT_CFLAGS += -mavx2
$(BUILD)/obj/proto/hash_avx512.o: PROJECT_CFLAGS += -mavx512f
endif

$(BUILD)/gen/shaderd.pb-c.c $(BUILD)/gen/shaderd.pb-c.h &: proto/shaderd.proto
	@mkdir -p $(@D)
	protoc-c --proto_path=proto --c_out=$(@D) $<

$(BUILD)/obj/gen/shaderd.pb-c.o: $(BUILD)/gen/shaderd.pb-c.c
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS) -w -c -o $@ $<
