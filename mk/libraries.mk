# The internal archives, and the system libraries that each needs.
COMPILER := $(BUILD)/obj/libcompiler.a
COMPILER_LIBS := -ljansson -lm
$(COMPILER): $(filter-out %/no_json.o,$(call objects,base formats compiler))

# The public calls, which a library takes whether or not its own code uses them.
COMPILER_API := $(call objects,compiler/api) $(BUILD)/obj/base/status.o

PROTO := $(BUILD)/obj/libproto.a
PROTO_LIBS := -lprotobuf-c
$(PROTO): $(call objects,proto) $(BUILD)/obj/gen/shaderd.pb-c.o $(BUILD)/obj/gen/source.pb-c.o

CACHE := $(BUILD)/obj/libcache.a
CACHE_LIBS := -lzstd
$(CACHE): $(call objects,cache)

# Running the GLSL helper, which the daemon does, and so does a client that has none.
FRONT_END := $(BUILD)/obj/libfrontend.a
$(FRONT_END): $(call objects,$(wildcard daemon/glsl/*.c))

SERVER := $(BUILD)/obj/libserver.a
SERVER_LIBS := -lhiredis -luriparser -luv -lsystemd -lrt
$(SERVER): $(filter-out %/daemon/main.o $(BUILD)/obj/daemon/glsl/%,$(call objects,daemon))

# libshaderd's own objects, for programs of this tree.
CLIENT := $(BUILD)/obj/libclient.a
$(CLIENT): $(call objects,client/lib)

# What the daemon and the clients both stand on, in the order for linking.
COMMON := $(FRONT_END) $(CACHE) $(PROTO) $(COMPILER)
COMMON_LIBS := $(CACHE_LIBS) $(PROTO_LIBS) $(COMPILER_LIBS)

# Every object waits for these.
GENERATED_HEADERS += $(BUILD)/gen/shaderd.pb-c.h $(BUILD)/gen/source.pb-c.h
