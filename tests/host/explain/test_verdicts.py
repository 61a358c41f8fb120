"""Each kind of crash gets its verdict, and no ordinary bug is called a flip."""
import re

import pytest

from host.explain.made_up import (HEAP, PROTECTION, STACK, explain, flips, old_oops, oops,
                                  page_fault, read_table, segfault, trap)
from project import cacherot, shared_data

LOAD = "48 8b 48 10"  # mov rcx,[rax+0x10]
TEST_RAX = "48 85 c0 74 20"
DIVIDE, INVALID = trap("divide error"), trap("invalid opcode")
ARTICLE = old_oops(0xc23bd2ba, "33 c9 33 d2 3b c2", ecx=0x87)


def loading(pointer, **rest):
    is_canonical = (pointer + 2**47) % 2**64 < 2**48
    return oops(page_fault(pointer + 0x10) if is_canonical else PROTECTION, LOAD, rax=pointer,
                **rest)


ORDINARY = {
    "null": loading(0),
    "error pointer": oops(page_fault(2**64 - 4), "8b 40 08", rax=2**64 - 12),
    "list poison": loading(0xdead000000000100),
    "freed memory": loading(0x6b6b6b6b6b6b6b6b),
    "text for a pointer": loading(0x2e79646165727766),
    "small int in the upper half": loading(2 << 32, before=TEST_RAX),
    "a size for a pointer": loading(0x1000, before=TEST_RAX),
    "one bit, never tested": loading(0x200000),
    "one bit, tested before it was loaded": loading(0x200000, before=TEST_RAX + " 48 8b 00"),
    "two kernel pointers added": loading(0xffff11007bd67300),
    "count dropped in freed memory": loading(0xfffe888012345678),
    "index of minus one, unsigned": loading(HEAP + 0xffffffff * 8),
    "overrun to the next page": loading(0xffff92363bd69000, rbx=0xffff92363bd68000),
    "kasan, null": oops(PROTECTION, "80 3c 02 00", rax=0xdffffc0000000000, rdx=6),
    "kasan, module": loading(0xfffffbfff8012340),
    "smap": oops(page_fault(0x20000010, 1), LOAD, TEST_RAX, rax=0x20000000),
    "nx": oops(page_fault(HEAP, 0x11), "00 00", ip=hex(HEAP)),
    "jump to null": oops(page_fault(0, 0x10), None, ip="0x0"),
    "wild return": oops(PROTECTION, "c3"),
    "wild call": oops(PROTECTION, "ff d0", rax=0x4141414141414141),
    "bug": "kernel BUG at mm/slub.c:99!\n" + oops(INVALID, "0f 0b"),
    "missing extension": oops(INVALID, "c4 e2 7d 00 c1"),
    "divide by zero": oops(DIVIDE, "48 f7 f1", rcx=0),
    "divide from memory": oops(DIVIDE, "f7 73 08"),
    "least int by minus one": oops(DIVIDE, "f7 f9", rdx=2**32 - 1, rax=2**31, rcx=2**32 - 1),
    "string copy, ahead": oops(page_fault(HEAP + 0xd00, 2), "f3 a4", rdi=HEAP, rcx=0x2000),
    "bit string": oops(page_fault(HEAP + 2**20, 2), "f0 48 0f ab 07", rdi=HEAP, rax=2**23 + 1),
    "across a page": oops(page_fault(HEAP + 4), "48 8b 07", rdi=HEAP),
    "per cpu": oops(page_fault(0xffffe8ffffc00010), "65 48 8b 00", rax=0x10),
    "relative to rip": oops(page_fault(0xffffffffc0a5b900, 3), "89 05 00 10 00 00"),
    "push past the stack": oops(page_fault(STACK - 8, 2), "41 57"),
    "stack overflow": oops(trap("stack guard page"), "e8 07 00 00 00"),
    "unaligned vector": oops(PROTECTION, "0f 29 07", rdi=HEAP + 8),
    "bad msr": oops(PROTECTION, "0f 30"),
    "bad frame pointer": oops(trap("stack segment"), "48 8b 45 00", rbp=0x1234567812345678),
    "register missing": oops(page_fault(0x1234567), LOAD, rax=None),
    "being patched": oops(page_fault(0x10), "cc 8b 48 10"),
    "jump over a lock": oops(page_fault(8, 2), "0f b1 0f", "74 01 f0", rdi=8),
    "data after a trap": oops(page_fault(0x10), LOAD, "0f 0b 68 05", rax=0),
    "hashed address": oops(page_fault(0xa3b4c5d6), LOAD, rax=0) + "CR2: 0000000000000010\n",
    "address converted twice": old_oops(0x81234564, "8b 00", eax=0x81234564, ebx=0xc1234564),
    "program, null": segfault(0x10, LOAD),
    "program, big size": segfault(0x100010, LOAD, before=TEST_RAX),
    "program, 32-bit": segfault(8, "a1 08 00 00 00", ip=0xf7001234, sp=0xffc01230),
    "program, 64-bit, low": segfault(8, "48 8b 00", ip=0x401234, sp=0x22f000),
    "threads at once": "p[6]: segfault at 0 ip 7f0000001000 sp 7f0000002000 error 4\n"
                       + segfault(0, "48 8b 00", 6) + "Code: <48> 89 00\n",
    "two cpus at once": page_fault(0x10) + "\n" + oops(page_fault(0x99), LOAD, rax=0),
    "warning": oops("WARNING: CPU: 1 PID: 2 at a.c:3 f+0x1/0x2", "0f 0b"),
    "lock-up": oops("watchdog: BUG: soft lockup - CPU#1 stuck for 22s!", "f3 90"),
}

FLIPPED = {
    "article": (ARTICLE, "impossible", ("code", 1, 6)),
    "displacement": (oops(page_fault(0x50), LOAD, rax=0), "impossible", ("code", 3, 6)),
    "base register": (oops(page_fault(0x10), LOAD, rax=HEAP, rdx=0), "impossible", ("code", 2, 1)),
    "load became store": (oops(page_fault(0x10, 2), LOAD, rax=0), "impossible", ("code", 1, 1)),
    "address adder": (oops(page_fault(HEAP + 0x10 ^ 1 << 40), LOAD, rax=HEAP), "impossible",
                      ("rax", None, 40)),
    "neg became idiv": (oops(DIVIDE, "f7 d9", rcx=0), "impossible", ("code", 1, 5)),
    "quotient fits": (oops(DIVIDE, "f7 f1", rdx=0, rcx=5, rbx=0), "impossible", ("code", 1, 1)),
    "valid opcode": (oops(INVALID, "0f 4b c1"), "impossible", ("code", 1, 6)),
    "top of a pointer": (loading(HEAP ^ 1 << 55), "suspect", ("rax", None, 55)),
    "well-formed pointer": (loading(HEAP ^ 1 << 44), "suspect", ("rax", None, 44)),
    "as linux names it": (oops(PROTECTION, "49 8b 00", r08=HEAP ^ 1 << 62), "suspect",
                          ("r08", None, 62)),
    "pointer as index": (oops(PROTECTION, "48 8b 04 18", rax=0x40, rbx=HEAP ^ 1 << 50), "suspect",
                         ("rbx", None, 50)),
    "function pointer": (oops(PROTECTION, "ff d0", rax=0xffffffff81234560 ^ 1 << 53), "suspect",
                         ("rax", None, 53)),
    "no code": (oops(page_fault(HEAP + 8 ^ 1 << 43), None, rax=HEAP ^ 1 << 43), "suspect",
                ("rax", None, 43)),
    "null": (loading(1 << 21, before=TEST_RAX), "suspect", ("rax", None, 21)),
    "program, null": (segfault(0x20000000010, LOAD, before=TEST_RAX), "suspect", ("rax", None, 41)),
    "twin": (old_oops(0x51234564, "8b 00", eax=0x51234564, ebx=0xd1234564), "suspect",
             ("eax", None, 31)),
    "ip, 32-bit": (old_oops(1, "8b 00", ip=0xc00a1234, eax=1), "suspect", ("ip", None, 20)),
    "ip, 64-bit": (oops(page_fault(0xfffff7ff81234560, 0x10), None, ip="0xfffff7ff81234560"),
                   "suspect", ("ip", None, 43)),
}


@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_bug_is_called_ordinary(kind):
    answer = explain(ORDINARY[kind])
    assert (answer["verdict"], answer["candidates"], answer["exit"]) == ("ordinary", [], 0)


@pytest.mark.parametrize("kind", FLIPPED)
def test_the_flip_is_the_best_candidate(kind):
    text, verdict, flip = FLIPPED[kind]
    answer = explain(text)
    assert (answer["verdict"], flips(answer)[:1], answer["exit"]) == (verdict, [flip], 1)


def test_the_articles_instruction_is_shown_before_and_after():
    shown = cacherot("explain", "-", input=ARTICLE).stdout
    assert "byte 1, bit 6 (C9 to 89): xor ecx,ecx  ->  xor ecx,[ecx+0xC23BD233]" in shown


def test_a_pointer_inside_an_instruction_is_traced_to_the_bytes_before_it():
    # mov eax,0x00c3008b, cut short by a flip to mov al,0x8b
    answer = explain(oops(page_fault(7, 2), "00 03 00", "b8 8b"))
    assert answer["verdict"] == "impossible"
    assert ("code", -2, 3) in flips(answer)


def test_bytes_that_are_missing_establish_no_flip():
    answer = explain(old_oops(0xc, "<90>", error=2, ebx=0xc))
    assert (answer["verdict"], answer["candidates"]) == ("impossible", [])
    assert "too soon" in answer["reason"]


def test_public_crash_reports():
    folder = shared_data("crashes")
    verdicts = {"software": "ordinary", "pointer": "suspect", "ip": "suspect"}
    for row in read_table(folder / "index.tsv"):
        answer = explain((folder / f"{row['name']}.txt").read_text())
        assert answer["verdict"] == verdicts.get(row["kind"], "impossible"), row["name"]
        if flip := re.fullmatch(r"(\w+)(?:\[(.+)\])? bit (\d+)", row["flip"]):
            target = "ip" if row["kind"] == "ip" else flip[1]
            assert (target, flip[2] and int(flip[2]), int(flip[3])) in flips(answer), row["name"]
        else:
            assert answer["candidates"] == [], row["name"]
