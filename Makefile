# Each file in mk/ builds one part, and adds to the lists below.

BUILD := build
VERSION := $(file < VERSION)
JOBS ?= $(shell nproc)
PYTHON ?= /usr/bin/python3
CC := gcc

PRODUCTS :=
BUILD_PACKAGES := gcc binutils libc6-dev
RUN_PACKAGES := qemu-system-x86 seabios
TEST_PACKAGES :=
TEST_PRODUCTS :=

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef \
	-Wvla -Wformat=2
COMMON_FLAGS := -std=c11 -O2 -g $(WARNINGS) -Ikernel -DCACHEROT_VERSION='"$(VERSION)"' \
	-ffile-prefix-map=$(CURDIR)=.

# Prints one short line in the place of a command, unless V=1.
say = $(if $(V),,@printf '  %-7s %s\n' '$(1)' '$(2)';) mkdir -p $(@D);

.DEFAULT_GOAL := products
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# The parts that others build on come first.
CORE_PARTS := mk/host.mk mk/kernel.mk
include $(CORE_PARTS) $(filter-out $(CORE_PARTS) mk/test.mk,$(sort $(wildcard mk/*.mk))) mk/test.mk

.PHONY: products all run clean
products:
	@scripts/install-packages.sh $(BUILD_PACKAGES)
	@$(MAKE) all

all: $(PRODUCTS)

run:
	@scripts/install-packages.sh $(BUILD_PACKAGES) $(RUN_PACKAGES)
	@$(MAKE) -s -j$(JOBS) all
	$(BUILD)/cacherot vm plan=quick

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' -type f 2>/dev/null)
