# What the tests of `cacherot guard` need, and its benchmark.

TEST_PRODUCTS += $(BUILD)/guard/workload $(BUILD)/guard/fake_pmu.so

$(BUILD)/guard/workload: tests/host/guard/workload.c
	$(call say,CC,$@) $(CC) $(HOST_FLAGS) $< -o $@

$(BUILD)/guard/fake_pmu.so: tests/host/guard/fake_pmu.c
	$(call say,CC,$@) $(CC) $(HOST_FLAGS) -shared -fPIC $< -o $@

.PHONY: bench-guard
bench-guard: $(BUILD)/cacherot $(BUILD)/guard/workload
	@PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=tests $(PYTHON) -m host.guard.benchmark
