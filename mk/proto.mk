ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
$(BUILD)/obj/proto/hash_avx2.o: PROJECT_CFLAGS += -mavx2
$(BUILD)/obj/proto/hash_avx512.o: PROJECT_CFLAGS += -mavx512f
endif
