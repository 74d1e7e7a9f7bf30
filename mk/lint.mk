# Format and static checks. FILES narrows them to some files.
FILES ?= $(shell find .ci base cache client compiler daemon formats include mk packaging proto tests \
	-type f 2>/dev/null | sort)
C_FILES = $(filter %.c %.h %.cc,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_PYTHON_FILES = $(filter-out tests/%,$(PYTHON_FILES))
SHELL_FILES = $(filter %.sh %.bash %/postinst %/postrm .ci/run,$(FILES))

# The peers' benchmarks include headers that only conda-forge has.
TIDY_FILES = $(filter-out $(if $(PEERS),,tests/bench/peers/%),$(filter %.c,$(FILES)))

# clang-tidy takes the compiler's place in a build of its own, so that it sees each file's flags,
# runs in parallel and looks again only at what changed.
ifdef TIDY
COMPILE = clang-tidy --quiet $< -- -fno-caret-diagnostics -w $(COMPILE_FLAGS) && \
	$(CC) $(COMPILE_FLAGS) -MM -MP -MT $@ -MF $(@:.o=.d) $< && touch $@
tidy: $(patsubst %.c,$(BUILD)/obj/%.o,$(TIDY_FILES))
	@:
endif

.PHONY: lint lint-format lint-python lint-shell lint-tidy tidy format
lint: lint-format lint-python lint-shell lint-tidy
lint-format:
	$(if $(C_FILES),@clang-format --dry-run --Werror $(C_FILES))
lint-python:
	$(if $(PYTHON_FILES),@$(PYTHON) -m flake8 $(PYTHON_FILES))
	$(if $(TYPED_PYTHON_FILES),@$(PYTHON) -m mypy --cache-dir $(BUILD)/mypy $(TYPED_PYTHON_FILES))
lint-shell:
	$(if $(SHELL_FILES),@shellcheck $(SHELL_FILES))
lint-tidy:
	@$(MAKE) --silent BUILD=$(BUILD)/tidy TIDY=1 tidy

format:
	$(if $(C_FILES),@clang-format -i $(C_FILES))
