# `make fuzz-NAME` runs tests/fuzz/fuzz_NAME.c under libFuzzer, and `make fuzz` runs them all.
# It starts from tests/fuzz/NAME/ and tests/fuzz/NAME.dict, where those exist.

FUZZ_SECONDS ?= 600
FUZZ_PACKAGES := clang libclang-rt-dev
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(sort $(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_FLAGS := $(filter-out -Werror,$(HOST_FLAGS)) $(SANITIZERS) -fsanitize=fuzzer-no-link -w

$(BUILD)/fuzz/%.o: %
	$(call say,CC,$@) clang $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/fuzz/libfuzzed.a: $(call objects,fuzz,$(filter-out host/main.c,$(HOST_SOURCES)) \
		$(filter %.c,$(PORTABLE_SOURCES)))
	$(call say,AR,$@) rm -f $@; $(AR) qcsD $@ $^

# The loops in assembly have nothing to instrument, so they come from the ordinary build.
$(BUILD)/fuzz/bin/%: $(BUILD)/fuzz/tests/fuzz/fuzz_%.c.o $(BUILD)/fuzz/libfuzzed.a \
		$(BUILD)/host/libportable.a
	$(call say,LINK,$@) clang $(SANITIZERS) -fsanitize=fuzzer -Wl,-z,noexecstack $< \
		-Wl,--start-group $(filter %.a,$^) -Wl,--end-group $(HOST_LIBRARIES) -o $@

.PHONY: fuzz $(FUZZ_NAMES:%=fuzz-%)
fuzz: $(FUZZ_NAMES:%=fuzz-%)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(FUZZ_PACKAGES)
	@$(MAKE) -s $(BUILD)/fuzz/bin/$*
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	$(BUILD)/fuzz/bin/$* -max_total_time=$(FUZZ_SECONDS) -timeout=60 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/fuzz/$*- $(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) \
		$(BUILD)/fuzz/corpus/$* $(wildcard tests/fuzz/$*/)
