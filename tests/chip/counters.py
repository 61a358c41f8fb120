"""Performance counters of four kinds. Each counts only when all that its CPU demands is set.

Layouts: Linux 6.12, arch/x86/events/{intel/p6.c,intel/p4.c,intel/core.c,amd/core.c}.
Event codes: libpfm4's tables and intel/perfmon.
"""
from chip.registers import Live, Stored, Trap, bit, field, mask

RING_3, RING_0, ENABLE = bit(16), bit(17), bit(22)
EDGE_INVERT_AND_COUNT_MASK = bit(18) | mask(31, 23)
SELECTOR_BITS = mask(31) & ~bit(21)
INTEL_SELECTOR, INTEL_COUNTER = 0x186, 0xC1


class Counter(Stored):
    def __init__(self, width, event):
        """`event` returns the name of what it counts at the moment, or None."""
        super().__init__(mask(width - 1), mask(width - 1))
        self.event = event
        self.wraps = 0

    def add(self, count):
        self.wraps += self.value + count > self.writable
        self.value = (self.value + count) & self.writable

    def narrow(self):
        """Intel's first address for a counter takes 32 bits and extends their sign."""
        def write(value):
            self.value = value & mask(31) | (self.writable & ~mask(31) if value & bit(31) else 0)
        return Live(self.read, write)


class Counters:
    """One core's counters, by RDPMC's index, and the MSRs that control them."""

    def __init__(self):
        self.counters = {}
        self.msrs = {}
        self.user_mode = False

    def count(self, events, user_mode=False):
        self.user_mode = user_mode
        for counter in self.counters.values():
            counter.add(events.get(counter.event(), 0))

    def counting(self):
        return {counter.event() for counter in self.counters.values()} - {None}

    def wind_up(self):
        """Leaves each idle counter so near its top that it wraps after a few ms of cycles."""
        for counter in self.counters.values():
            if not counter.event():
                counter.value = counter.writable - 4_000_000

    def wraps(self):
        return sum(counter.wraps for counter in self.counters.values())

    def rdpmc(self, index):
        if index not in self.counters:
            raise Trap
        return self.counters[index].value

    def selected(self, selector):
        """The event that an enabled selector counts in the present ring."""
        ring = RING_3 if self.user_mode else RING_0
        if not selector & ring or selector & EDGE_INVERT_AND_COUNT_MASK:
            return None
        return self.EVENTS.get((field(selector, 35, 32) << 8 | field(selector, 7, 0),
                                field(selector, 15, 8)))


class P6(Counters):
    EVENTS = {(0x79, 0): "cycles", (0xC0, 0): "instructions", (0x45, 0): "l1d_miss",
              (0x48, 0): "l1d_miss_cycles", (0x81, 0): "l1i_miss", (0x24, 0): "l2_miss",
              (0x2E, 1): "l2_miss"}

    def __init__(self):
        super().__init__()
        for n, writable in enumerate((SELECTOR_BITS, SELECTOR_BITS & ~ENABLE)):
            self.counters[n] = Counter(40, lambda n=n: self.event(n))
            self.msrs[INTEL_SELECTOR + n] = Stored(0, writable)
            self.msrs[INTEL_COUNTER + n] = self.counters[n].narrow()

    def event(self, n):
        if self.msrs[INTEL_SELECTOR].value & ENABLE:
            return self.selected(self.msrs[INTEL_SELECTOR + n].value)


class NetBurst(Counters):
    COUNTER, CCCR, PEBS_ENABLE, PEBS_MATRIX = 0x300, 0x360, 0x3F1, 0x3F2
    CCCR_ON = bit(12) | mask(17, 16)
    ESCR_RING_0, ESCR_RING_3 = bit(3), bit(2)
    # ESCR, the CCCR's number for it, event, mask. The next ESCR feeds the second set of counters.
    EVENTS = {
        "cycles": (0x3A2, 6, 0x13, 0x1, ((0, 1), (2, 3))),
        "l2_miss": (0x3A0, 7, 0x0C, 0x100, ((0, 1), (2, 3))),
        "l1i_miss": (0x3B2, 0, 0x03, 0x1, ((0, 1), (2, 3))),
        "instructions": (0x3B8, 4, 0x02, 0x3, ((12, 13, 16), (14, 15, 17))),
        "l1d_miss": (0x3CC, 5, 0x09, 0x1, ((12, 13, 16), (14, 15, 17))),
    }

    def __init__(self):
        super().__init__()
        for n in range(18):
            self.msrs[self.COUNTER + n] = self.counters[n] = Counter(40, lambda n=n: self.event(n))
            self.msrs[self.CCCR + n] = Stored(0, mask(27, 12) | mask(31, 30))
        for escr, *_ in self.EVENTS.values():
            self.msrs.update({escr: Stored(0, mask(30)), escr + 1: Stored(0, mask(30))})
        self.msrs[self.PEBS_ENABLE] = Stored(0, mask(12) | mask(26, 24))
        self.msrs[self.PEBS_MATRIX] = Stored(0, mask(1))

    def tags_load_misses(self):
        tags = bit(24) | bit(0)
        return (self.msrs[self.PEBS_ENABLE].value & tags == tags
                and self.msrs[self.PEBS_MATRIX].value == 1)

    def event(self, n):
        cccr = self.msrs[self.CCCR + n].value
        if cccr & self.CCCR_ON != self.CCCR_ON:
            return None
        ring = self.ESCR_RING_3 if self.user_mode else self.ESCR_RING_0
        for name, (first_escr, number, code, event_mask, feeds) in self.EVENTS.items():
            for side, counters in enumerate(feeds):
                escr = self.msrs[first_escr + side].value
                if (n in counters and field(cccr, 15, 13) == number and escr & ring
                        and (field(escr, 30, 25), field(escr, 24, 9)) == (code, event_mask)
                        and (name != "l1d_miss" or self.tags_load_misses())):
                    return name


class Architectural(Counters):
    """Version 4, with Skylake's events."""
    FIXED, FIXED_CONTROL, STATUS, GLOBAL, CLEAR_STATUS = 0x309, 0x38D, 0x38E, 0x38F, 0x390
    CAPABILITIES, WIDE_COUNTER, FIXED_INDEX = 0x345, 0x4C1, 0x40000000
    FIXED_EVENTS = ("instructions", "cycles", "ticks")
    EVENTS = {(0x3C, 0): "cycles", (0xC0, 0): "instructions", (0x51, 0x01): "l1d_miss",
              (0x48, 0x01): "l1d_miss_cycles", (0x83, 0x02): "l1i_miss", (0x24, 0x3F): "l2_miss"}

    def __init__(self):
        super().__init__()
        self.msrs = {self.FIXED_CONTROL: Stored(0, mask(11)), self.STATUS: Live(lambda: 0),
                     self.GLOBAL: Stored(0, mask(3) | mask(34, 32)),
                     self.CLEAR_STATUS: Live(lambda: 0, lambda value: None),
                     self.CAPABILITIES: Live(lambda: bit(13))}
        for n in range(4):
            counter = self.counters[n] = Counter(48, lambda n=n: self.event(n))
            self.msrs.update({INTEL_SELECTOR + n: Stored(0, mask(31)),
                              INTEL_COUNTER + n: counter.narrow(), self.WIDE_COUNTER + n: counter})
        for n in range(3):
            counter = Counter(48, lambda n=n: self.fixed_event(n))
            self.msrs[self.FIXED + n] = self.counters[self.FIXED_INDEX + n] = counter

    def event(self, n):
        selector = self.msrs[INTEL_SELECTOR + n].value
        if selector & ENABLE and self.msrs[self.GLOBAL].value & bit(n):
            return self.selected(selector)

    def fixed_event(self, n):
        if (self.msrs[self.FIXED_CONTROL].value & bit(4 * n + self.user_mode)
                and self.msrs[self.GLOBAL].value & bit(32 + n)):
            return self.FIXED_EVENTS[n]


class Zen3(Counters):
    INTERLEAVED, LEGACY_SELECTOR, LEGACY_COUNTER = 0xC0010200, 0xC0010000, 0xC0010004
    EVENTS = {(0x76, 0): "cycles", (0xC0, 0): "instructions", (0x60, 0xC8): "l1d_miss",
              (0x18E, 0x18): "l1i_miss", (0x60, 0x10): "l1i_miss",
              (0x64, 0x09): "l2_miss"}

    def __init__(self):
        super().__init__()
        for n in range(6):
            selector = Stored(0, SELECTOR_BITS & ~bit(19) | mask(35, 32) | mask(41, 40))
            counter = self.counters[n] = Counter(48, lambda n=n: self.event(n))
            self.msrs.update({self.INTERLEAVED + 2 * n: selector,
                              self.INTERLEAVED + 2 * n + 1: counter})
            if n < 4:
                self.msrs.update({self.LEGACY_SELECTOR + n: selector,
                                  self.LEGACY_COUNTER + n: counter})

    def event(self, n):
        selector = self.msrs[self.INTERLEAVED + 2 * n].value
        if selector & ENABLE:
            return self.selected(selector)
