ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
$(BUILD)/obj/base/hash_avx2.o: PROJECT_CFLAGS += -mavx2
$(BUILD)/obj/base/hash_avx512.o: PROJECT_CFLAGS += -mavx512f
endif
