# The board's drivers wait on slow devices, so they are built for size.

$(BUILD)/i686/kernel/board/%.c.o $(BUILD)/x86_64/kernel/board/%.c.o: FILE_FLAGS += -Os
