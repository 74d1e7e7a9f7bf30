# The internal archives, and the system libraries that each needs.
PROTO := $(BUILD)/obj/libproto.a
PROTO_LIBS := -lprotobuf-c -lxxhash
$(PROTO): $(call objects,proto)

CACHE := $(BUILD)/obj/libcache.a
CACHE_LIBS := -lzstd
$(CACHE): $(call objects,cache)

COMPILER := $(BUILD)/obj/libcompiler.a
COMPILER_LIBS := -ljansson -lm
$(COMPILER): $(call objects,daemon/compiler)
