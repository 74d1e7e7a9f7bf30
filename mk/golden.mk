# Rewrites what the golden tests expect with what the compiler now prints.
.PHONY: golden
golden: $(BUILD)/tests/tools/compile_batch
	SHADERD_REFRESH_GOLDEN=1 $(PYTHON) -m pytest tests/golden
