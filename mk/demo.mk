# `make demo CHIP=cache-weak|alu-weak|sound`: the article's experiment on a simulated chip.

CHIP ?= cache-weak
DEMO_PACKAGES := python3 python3-pytest

.PHONY: demo
demo:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(RUN_PACKAGES) $(DEMO_PACKAGES)
	@$(MAKE) -s -j$(JOBS) $(KERNELS) $(BUILD)/cacherot
	@PYTHONPATH=tests $(PYTHON) -B -m chip.demo '$(CHIP)' $(BUILD)/demo
