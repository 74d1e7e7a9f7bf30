# The internal archives, and the system libraries that each needs.
PROTO := $(BUILD)/obj/libproto.a
PROTO_LIBS := -lprotobuf-c
$(PROTO): $(call objects,proto) $(BUILD)/obj/gen/shaderd.pb-c.o

CACHE := $(BUILD)/obj/libcache.a
CACHE_LIBS := -lzstd
$(CACHE): $(call objects,cache)

COMPILER := $(BUILD)/obj/libcompiler.a
COMPILER_LIBS := -ljansson -lm
$(COMPILER): $(call objects,daemon/compiler)

SERVER := $(BUILD)/obj/libserver.a
SERVER_LIBS := -lhiredis -luv -lsystemd
$(SERVER): $(filter-out %/main.o,$(call objects,daemon/server))

# libshaderd's own objects, for programs of this tree. Link $(CACHE) and $(PROTO) after it.
CLIENT := $(BUILD)/obj/libclient.a
CLIENT_LIBS :=
$(CLIENT): $(call objects,client/lib)

# Every object waits for these.
GENERATED_HEADERS += $(BUILD)/gen/shaderd.pb-c.h
