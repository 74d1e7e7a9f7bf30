# Format and static checks. FILES narrows them to some files.
FILES ?= $(shell find .ci cache client daemon mk proto tests -type f 2>/dev/null | sort)
C_FILES = $(filter %.c %.h %.cc,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_PYTHON_FILES = $(filter-out tests/%,$(PYTHON_FILES))
SHELL_FILES = $(filter %.sh %.bash .ci/run,$(FILES))

# One stamp for each file, so that clang-tidy runs in parallel and only on what changed.
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(FILES)))
$(BUILD)/tidy/%.ok: %.c $(BUILD)/obj/%.o .clang-tidy
	clang-tidy --quiet $< -- -std=gnu11 -fno-caret-diagnostics $(PROJECT_CPPFLAGS) $(CPPFLAGS)
	@mkdir -p $(@D) && touch $@

.PHONY: lint format
lint: $(TIDY_STAMPS)
	$(if $(C_FILES),@clang-format --dry-run --Werror $(C_FILES))
	$(if $(PYTHON_FILES),@$(PYTHON) -m flake8 $(PYTHON_FILES))
	$(if $(TYPED_PYTHON_FILES),@$(PYTHON) -m mypy --cache-dir $(BUILD)/mypy $(TYPED_PYTHON_FILES))
	$(if $(SHELL_FILES),@shellcheck $(SHELL_FILES))

format:
	$(if $(C_FILES),@clang-format -i $(C_FILES))
