export SHADERD_PEERS := $(abspath $(PEERS))
