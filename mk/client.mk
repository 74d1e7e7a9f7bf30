# libshaderd. It knows where its daemon is, so the copies in $(BUILD) name the build folder's, and
# those in $(BUILD)/install name the installed one.
SONAME := libshaderd.so.0
LIBSHADERD := $(BUILD)/libshaderd.a $(BUILD)/libshaderd.so
LIBSHADERD_TO_INSTALL := $(BUILD)/install/libshaderd.a $(BUILD)/install/libshaderd.so
LIBSHADERD_LIBS := $(COMMON_LIBS)
all: $(LIBSHADERD)

# Rewritten only when the path changes.
$(BUILD)/daemon-home: HOME_PATH = $(abspath $(BUILD))/shaderd
$(BUILD)/install/daemon-home: HOME_PATH = $(PREFIX)/bin/shaderd
$(BUILD)/daemon-home $(BUILD)/install/daemon-home: always
	@mkdir -p $(@D)
	@printf '#define DAEMON_HOME_PATH "%s"\n' '$(HOME_PATH)' > $@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@
.PHONY: always

%/daemon-home.o: client/lib/home.c %/daemon-home
	$(CC) $(COMPILE_FLAGS) -include $*/daemon-home -c -o $@ $<

%/libshaderd.o: %/daemon-home.o $(filter-out %/home.o,$(call objects,client/lib)) \
		$(COMPILER_API) $(BUILD)/obj/cache/pack/reader/api.o $(COMMON)
	$(SEAL)

$(BUILD)/libshaderd.a: $(BUILD)/libshaderd.o
$(BUILD)/install/libshaderd.a: $(BUILD)/install/libshaderd.o

%/$(SONAME): %/libshaderd.o
	$(LINK) -shared -Wl,-soname,$(SONAME) -o $@ $< $(LIBSHADERD_LIBS)

%/libshaderd.so: %/$(SONAME)
	ln -sf $(SONAME) $@
