# Each part of the tree keeps its rules in mk/. BUILD names the output folder, and SANITIZE a
# -fsanitize list; give each sanitizer a BUILD of its own.
VERSION := 0.2.0
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
	-Wvla -Wwrite-strings -Wpointer-arith $(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
PROJECT_CPPFLAGS := -D_GNU_SOURCE -DSHADERD_RELEASE='"$(VERSION)"' -I. -Iinclude -I$(BUILD)/gen
PROJECT_CFLAGS := -std=gnu11 -pthread -fPIC -fvisibility=hidden -ffunction-sections \
	-fdata-sections $(WARNINGS) $(SANITIZER_FLAGS)
COMPILE_FLAGS = $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS)
COMPILE = $(CC) $(COMPILE_FLAGS) -MMD -MP -c -o $@ $<
LINK = $(CC) -pthread $(SANITIZER_FLAGS) $(CFLAGS) -Wl,--gc-sections,--as-needed $(LDFLAGS)

# Joins the prerequisites into one object in which only the public names are global, so that no name
# of ours can clash with one of a program that links it statically. With -flto, gcc must be told to
# write machine code, since objcopy cannot hide names in anything else.
SEAL = $(CC) $(CFLAGS) -r -nostdlib -o $@ $^ \
	$(if $(findstring -flto,$(CFLAGS)),$(if $(findstring clang,$(shell $(CC) --version)),,-flinker-output=nolto-rel)) \
	&& $(OBJCOPY) $@ --localize-hidden
OBJCOPY ?= objcopy

# $(call objects,FOLDER...) lists the object of every C file below the folders.
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(sort $(shell find $(wildcard $(1)) /dev/null -name '*.c')))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean
all:

# Libraries come first, since the rules of programs name them.
include mk/libraries.mk
include $(filter-out mk/libraries.mk,$(sort $(wildcard mk/*.mk)))

$(BUILD)/obj/%.o: %.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE)

$(BUILD)/%.a:
	@mkdir -p $(@D) && rm -f $@
	$(AR) rcs $@ $^

clean:
	rm -rf $(BUILD)

-include $(shell find $(wildcard $(BUILD)/obj) /dev/null -name '*.d')
