"""One core's part in one step, as the chip saw it, and the misses that are planted in it."""
from collections import Counter

LINE_BYTES, CYCLES_PER_MISS = 64, 10
# Misses in 1,000 lines of work. The figures differ so that no event can pass for another.
QUIET = {"l1d_miss": 3, "l1i_miss": 2, "l2_miss": 1}
MISSES = {"l2": {**QUIET, "l1d_miss": 900},
          "l3": {**QUIET, "l1d_miss": 1000, "l2_miss": 800},
          "ram": {**QUIET, "l1d_miss": 1000, "l2_miss": 950}}


class Step:
    """`begin` is the kernel's record; `mhz`, `mv`, `celsius` and `knobs` are the chip's state.

    `events` happened inside the loop. `counted` is the part of them that some counter was set
    to, and `counted_ns` says for how long. A law notes in `planted` what it did.
    """

    def __init__(self, chip, core, begin):
        self.chip, self.guest, self.core, self.begin = chip, chip.guest, core, begin
        self.number, self.loop = begin["step"], begin["loop"]
        self.buffer = begin["buffer"] and int(begin["buffer"], 16)
        self.run = self.guest.argument(0, 8)
        cpu = chip.cpu
        self.mhz, self.mv, self.celsius = cpu.mhz(core), cpu.mv(core), cpu.celsius(core)
        self.knobs = cpu.knobs(core)
        self.events, self.counted, self.counted_ns = Counter(), Counter(), Counter()
        self.wraps = 0
        self.planted = None
        self.scripts = {}  # each with the stops that it waits for

    def new_misses(self):
        """Misses follow the work, so a core that cools or holds has none."""
        work, accesses = self.guest.progress(self.run)
        totals = {event: work // LINE_BYTES * rate // 1000
                  for event, rate in MISSES.get(self.loop, QUIET).items()}
        if self.loop == "missrate":
            side = "l1i_miss" if self.begin["miss_side"] == "code" else "l1d_miss"
            totals[side] = accesses * self.begin["miss_target"] // 100
        totals["l1d_miss_cycles"] = totals["l1d_miss"] * CYCLES_PER_MISS
        return {event: max(total - self.events[event], 0) for event, total in totals.items()}

    def note(self, events, counters):
        self.events.update(events)
        for event in counters.counting():
            self.counted[event] += events.get(event, 0)
            self.counted_ns[event] += events["ticks"]

    def skip_spins(self):
        """A script that spares QEMU the holds and the cooling, whose PAUSE it runs slowly."""
        guest = self.guest
        while self.begin["load"] == "single":
            yield "loop_check" if self.loop == "retention" else "loop_cool"
            yield "spin_begin"
            end, now = guest.register_pair("si", "di"), guest.register_pair("dx", "ax")
            guest.skip(end - now)
