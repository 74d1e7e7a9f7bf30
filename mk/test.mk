# Test programs, and the pytest runs that use them. docs/testing.md describes the targets.
PYTHON ?= /usr/bin/python3
PYTEST_FLAGS ?= -n auto
FUZZ_SECONDS ?= 600

export SHADERD_BUILD := $(abspath $(BUILD))
export SHADERD_SANITIZE := $(SANITIZE)
export SHADERD_CORPUS := $(abspath $(CORPUS))

# $(call programs,PATTERN) lists the program that each matching C file becomes.
programs = $(patsubst %.c,$(BUILD)/%,$(wildcard $(1)))
UNIT_TESTS := $(call programs,tests/unit/*_test.c)
TEST_TOOLS := $(call programs,tests/tools/*.c)
FUZZERS := $(call programs,tests/fuzz/*_fuzz.c)

TEST_SUPPORT := $(BUILD)/obj/libtestsupport.a
$(TEST_SUPPORT): $(call objects,tests/support)

# A test may call any part of the tree; the linker takes only what it does call.
TEST_ARCHIVES := $(TEST_SUPPORT) $(HARNESS) $(SERVER) $(CLIENT) $(COMMON)
TEST_LIBS := $(SERVER_LIBS) $(COMMON_LIBS)

$(UNIT_TESTS): LDLIBS += -lcmocka
$(BUILD)/obj/tests/unit/%.o: PROJECT_CPPFLAGS += -DRELEASED='"$(abspath tests/released)"'
$(FUZZERS): LDLIBS += -fsanitize=fuzzer
$(UNIT_TESTS) $(TEST_TOOLS) $(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(TEST_ARCHIVES)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter %.o,$^) $(filter %.a,$^) $(LDLIBS) $(TEST_LIBS)

.PHONY: test test-programs check test-plain test-address test-thread fuzz
test-programs: all $(UNIT_TESTS) $(TEST_TOOLS) $(TEST_PROGRAMS) \
	$(if $(findstring fuzzer,$(SANITIZE)),$(FUZZERS))

# Runs TESTS (default: all) on whatever build BUILD and SANITIZE describe.
check: test-programs
	$(PYTHON) -m pytest --junitxml=$(BUILD)/results.xml $(PYTEST_FLAGS) $(TESTS)

# The fuzz targets share the AddressSanitizer build, which spares compiling the tree once more.
ADDRESS_BUILD := BUILD=$(BUILD)/address CC=clang CFLAGS='-O1 -g' \
	SANITIZE=address,undefined,fuzzer-no-link
THREAD_BUILD := BUILD=$(BUILD)/thread CC=clang CFLAGS='-O1 -g' SANITIZE=thread

# Every pass runs even if one fails, and the last line counts them all.
RESULTS := $(addsuffix /results.xml,$(BUILD) $(BUILD)/address $(BUILD)/thread)
test:
	@$(MAKE) --no-print-directory packages peers FOR=TEST
	@rm -f $(RESULTS); status=0; \
	for pass in plain address thread; do \
		echo "Building and testing: $$pass"; \
		$(MAKE) $(PARALLEL) --silent test-$$pass || status=1; \
	done; \
	$(PYTHON) tests/support/summary.py $(if $(STRICT_SKIPS),--strict) $(RESULTS) && exit $$status

test-plain: check benchmarks
test-address:
	$(MAKE) $(ADDRESS_BUILD) check
test-thread:
	$(MAKE) $(THREAD_BUILD) check

fuzz:
	$(MAKE) $(ADDRESS_BUILD) check TESTS=tests/fuzz \
		PYTEST_FLAGS='-k "$(FUZZ)" --fuzz-seconds=$(FUZZ_SECONDS)'
