# The two kernels, from one source. A file named *_i686.* or *_x86_64.* belongs to one of them.

BUILD_PACKAGES += gcc-multilib
KERNELS := $(BUILD)/cacherot-i686.elf $(BUILD)/cacherot-x86_64.elf
PRODUCTS += $(KERNELS)

KERNEL_FLAGS := $(COMMON_FLAGS) -Os -I$(BUILD)/generated -ffreestanding -fno-pic -fno-pie \
	-fno-stack-protector -fno-asynchronous-unwind-tables -fcf-protection=none \
	-mgeneral-regs-only -fno-delete-null-pointer-checks -ffunction-sections -fdata-sections
FLAGS_i686 := -m32 -march=i686
FLAGS_x86_64 := -m64 -march=x86-64 -mno-red-zone

KERNEL_SOURCES := $(sort $(shell find kernel -name '*.[cS]') $(wildcard boot/entry*.S))
SOURCES_i686 := $(filter-out %_x86_64.c %_x86_64.S,$(KERNEL_SOURCES))
SOURCES_x86_64 := $(filter-out %_i686.c %_i686.S,$(KERNEL_SOURCES))

define kernel_build
$(BUILD)/$(1)/%.o: % VERSION mk/kernel.mk
	$$(call say,CC,$$@) $$(CC) $$(KERNEL_FLAGS) $$(FLAGS_$(1)) $$(FILE_FLAGS) -MMD -MP -c $$< -o $$@

$(BUILD)/$(1)/kernel/loops/%: KERNEL_FLAGS += -O2

$(BUILD)/$(1)/with-debug-info.elf: $$(call objects,$(1),$$(SOURCES_$(1))) linker.ld
	$$(call say,LINK,$$@) $$(CC) $$(FLAGS_$(1)) -nostdlib -static -no-pie -T linker.ld \
		-Wl,--gc-sections,--build-id=none,-z,noexecstack,-z,max-page-size=4096 \
		-Wl,--no-warn-rwx-segments $$(filter %.o,$$^) -lgcc -o $$@

$(BUILD)/cacherot-$(1).elf: $(BUILD)/$(1)/with-debug-info.elf
	$$(call say,STRIP,$$@) objcopy --strip-debug $$< $$@
endef

$(foreach arch,i686 x86_64,$(eval $(call kernel_build,$(arch))))
