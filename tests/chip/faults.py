"""Scripts that plant one fault each, and heal it when the hardware would."""
from chip.chip import Watch
from chip.gdb import WRITE_WATCH

# As cache_evict takes them, and what lies beyond.
LEVELS = {"l1d": 0, "l2": 2, "l3": 3, "flush": 4, "ram": 5}
ARTICLE_CODE, ARTICLE_BYTE, ARTICLE_BIT = bytes.fromhex("33C933D23BC2"), 1, 6
PAGE_BYTES = 4096
CHAINS = {"alu": "cx", "mul": "cx", "vector": "xmm0"}


def after(stops, script):
    """Waits for each of the stops in turn, and then plays the script."""
    for stop in stops:
        yield stop
    yield from script


def after_write(address, bit):
    """A 32-bit loop writes a word in halves, so wait for the half with the bit."""
    return Watch(address + 4 * (bit // 32), WRITE_WATCH, 4)


def bad_word(step, address, bit, held_in):
    """Flips a bit in the copy of a word that `held_in` has. Nearer caches fill from that copy,
    so the word reads right only once it has left that level."""
    guest = step.guest
    good = guest.read_number(address)
    guest.flip(address, bit)
    bad_byte = guest.read(address + bit // 8, 1)
    step.planted = {"where": held_in, "address": address, "bit": bit, "expected": good}
    level = -1
    while level < LEVELS[held_in]:
        reached = yield "cache_evict", "cache_flush"
        level = guest.argument(0) if reached == "cache_evict" else LEVELS["flush"]
    if guest.read(address + bit // 8, 1) == bad_byte:  # else it has been written since
        guest.flip(address, bit)


def bad_register(step, bit):
    """Flips a bit in one of the chains at the top of the inner loop."""
    guest, path = step.guest, step.begin["path"]
    yield f"vector_{path}_begin" if step.loop == "vector" else f"{step.loop}_begin"
    guest.set_register(CHAINS[step.loop], guest.register(CHAINS[step.loop]) ^ 1 << bit)
    step.planted = {"where": step.loop, "bit": bit}


def bad_fetch(step, address, bit, held=True):
    """Flips a bit that fetches see until the code is flushed, and that reads as data never see.
    Unless it is `held`, one fetch alone sees it."""
    guest = step.guest
    good = guest.read_number(address, 1)
    step.planted = {"where": "l1i", "address": address, "bit": bit}
    reached = "loop_retry"
    try:
        while reached != "code_flush":
            fetching = reached in ("loop_retry", "sandbox_replay")
            guest.write_number(address, good ^ fetching << bit, 1)
            reached = yield "trap_entry", "sandbox_replay", "loop_retry", "loop_audit", "code_flush"
            if not held:
                break
    finally:
        guest.write_number(address, good, 1)


def articles_flip(step, held=True):
    start = step.buffer + step.guest.read(step.buffer, PAGE_BYTES).index(ARTICLE_CODE)
    yield from bad_fetch(step, start + ARTICLE_BYTE, ARTICLE_BIT, held)


def some_word(step, draw):
    return step.buffer + 8 * draw.randrange(step.begin["bytes"] // 8)


def in_home_unit(step, draw):
    """A flip in the unit that the loop loads, for a step that has reached loop_check."""
    if step.loop in CHAINS:
        return bad_register(step, draw.randrange(32))
    if step.loop == "l1i":
        return articles_flip(step)
    if step.loop == "missrate":
        # Its first line is in use at every miss rate. As code, it starts with a 32-bit operand.
        if step.begin["miss_side"] == "code":
            return bad_fetch(step, step.buffer + 1 + draw.randrange(4), draw.randrange(8))
        return bad_word(step, step.buffer, draw.randrange(64), "l1d")
    home = step.begin.get("level") or step.loop
    return bad_word(step, some_word(step, draw), draw.randrange(64), home)
