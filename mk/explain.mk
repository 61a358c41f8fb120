# The oracle that tests `cacherot explain` against this CPU, for 32- and 64-bit code.

TEST_PRODUCTS += $(BUILD)/tests/real_faults32 $(BUILD)/tests/real_faults64

$(BUILD)/tests/real_faults%: tests/host/explain/real_faults.c
	$(call say,CC,$@) $(CC) $(COMMON_FLAGS) -D_GNU_SOURCE -m$* $< -o $@
