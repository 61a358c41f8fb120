"""CPUID for each simulated chip: a real signature, small caches, and only what QEMU can run.

Layouts: edk2, MdePkg/Include/Register/{Intel,Amd}/Cpuid.h.
"""
import struct

from chip.registers import bit

HYPERVISOR, EXTENDED = 0x40000000, 0x80000000
SUBLEAVES_DIFFER = (4, 7, 0xB, 0xD, 0x8000001D)
NOTHING = (0, 0, 0, 0)
LINE_BYTES = 64


def flags(**numbers):
    return sum(map(bit, numbers.values()))


P6_EDX = flags(fpu=0, de=2, pse=3, tsc=4, msr=5, pae=6, mce=7, cx8=8, apic=9, mtrr=12, pge=13,
               mca=14, cmov=15, pat=16, mmx=23, fxsr=24, sse=25)
SSE2_EDX = P6_EDX | flags(clflush=19, sse2=26)
THERMAL_EDX = flags(acpi=22, monitor=29)
MULTICORE_EDX = flags(htt=28)
HYPERVISOR_ECX = bit(31)
AVX_ECX = flags(sse3=0, pclmul=1, ssse3=9, fma=12, sse41=19, sse42=20, popcnt=23, aes=25, xsave=26,
                avx=28)
LONG_MODE_EDX = flags(syscall=11, nx=20, long_mode=29)
AVX2_LEAVES = {(7, 0): (0, flags(avx2=5), 0, 0), (0xD, 0): (7, 832, 832, 0),
               (0xD, 2): (256, 576, 0, 0)}
# Type, level, KiB and ways. The last one is shared by all cores.
SMALL_CACHES = ((1, 1, 16, 4), (2, 1, 16, 4), (3, 2, 64, 8), (3, 3, 256, 16))


def words(text, count):
    return struct.unpack(f"<{count}I", text.encode().ljust(4 * count, b"\0"))


def vendor_leaf(top, vendor):
    ebx, edx, ecx = words(vendor, 3)
    return top, ebx, ecx, edx


def brand_leaves(brand):
    return {EXTENDED + 2 + n: words(brand, 12)[4 * n:4 * n + 4] for n in range(3)}


def cache_leaves(leaf, id_bits):
    return {(leaf, n): (kind | level << 5 | bit(8) | (bit(id_bits) - 1 if level == 3 else 0) << 14,
                        ways - 1 << 22 | LINE_BYTES - 1, kib * 1024 // ways // LINE_BYTES - 1, 0)
            for n, (kind, level, kib, ways) in enumerate(SMALL_CACHES)}


def multicore_leaves(signature, ecx, edx, core, cores):
    id_bits = (cores - 1).bit_length()
    return {1: (signature, core << 24 | bit(id_bits) << 16 | LINE_BYTES // 8 << 8,
                AVX_ECX | HYPERVISOR_ECX | ecx, SSE2_EDX | MULTICORE_EDX | edx),
            (0xB, 0): (0, 1, 0x100, core), (0xB, 1): (id_bits, cores, 0x201, core), **AVX2_LEAVES}


def pentium_3(core, cores):
    l1i_8k, l1d_8k, l2_128k = 0x06, 0x0A, 0x41
    return {0: vendor_leaf(2, "GenuineIntel"), 1: (0x686, 0, HYPERVISOR_ECX, P6_EDX),
            2: (1, 0, 0, l1d_8k << 24 | l1i_8k << 8 | l2_128k)}


def pentium_4(core, cores):
    l1d_8k, trace_12k, l2_128k = 0x66, 0x70, 0x79
    return {0: vendor_leaf(2, "GenuineIntel"),
            1: (0xF29, core << 24 | 1 << 16 | 8 << 8, HYPERVISOR_ECX, SSE2_EDX | THERMAL_EDX),
            2: (l1d_8k << 24 | 1, 0, 0, l2_128k << 16 | trace_12k << 8),
            EXTENDED: (EXTENDED + 4, 0, 0, 0), **brand_leaves("Simulated Pentium 4")}


def skylake(core, cores, hwp, sensor):
    power = flags(turbo=1, arat=2) | (flags(dts=0, package_dts=6) if sensor else 0)
    return {0: vendor_leaf(0xD, "GenuineIntel"), 2: (0xFF01, 0, 0, 0),
            **multicore_leaves(0x506E3, flags(eist=7, pdcm=15), THERMAL_EDX, core, cores),
            **cache_leaves(4, (cores - 1).bit_length()),
            6: (power | (flags(hwp=7, epp=10) if hwp else 0), 2, flags(aperf=0), 0),
            0xA: (0x07300404, 0, 0, 0x603),
            EXTENDED: (EXTENDED + 8, 0, 0, 0), EXTENDED + 1: (0, 0, 0, LONG_MODE_EDX),
            **brand_leaves("Simulated Skylake"), EXTENDED + 7: (0, 0, 0, flags(invariant_tsc=8)),
            EXTENDED + 8: (48 << 8 | 40, 0, 0, 0)}


def zen_3(core, cores, cppc):
    cezanne, vermeer = 0xA50F00, 0xA20F10
    signature, id_bits = cezanne if cppc else vermeer, (cores - 1).bit_length()
    return {0: vendor_leaf(0xD, "AuthenticAMD"), **multicore_leaves(signature, 0, 0, core, cores),
            6: (flags(arat=2), 0, flags(aperf=0), 0),
            EXTENDED: vendor_leaf(EXTENDED + 0x1E, "AuthenticAMD"),
            EXTENDED + 1: (signature, 2 << 28, flags(multicore=1, topology=22, six_counters=23),
                           LONG_MODE_EDX),
            **brand_leaves("Simulated Zen 3"),
            EXTENDED + 7: (0, flags(scalable_mca=3), 0,
                           flags(sensor=0, pstates=7, invariant_tsc=8, boost=9)),
            EXTENDED + 8: (48 << 8 | 40, flags(cppc=27) if cppc else 0, id_bits << 12 | cores - 1,
                           0),
            **cache_leaves(EXTENDED + 0x1D, id_bits), EXTENDED + 0x1E: (core, core, 0, 0)}


def answer(leaves, leaf, subleaf):
    """Past its last leaf an Intel CPU repeats its last basic one, and an AMD CPU gives zeroes."""
    if leaf == HYPERVISOR:
        return (HYPERVISOR, *words("cacherotsim", 3))
    top = leaves.get(leaf & EXTENDED, NOTHING)[0]
    if leaf > top and leaves[0][1] == words("Genu", 1)[0]:
        leaf = leaves[0][0]
    return leaves.get((leaf, subleaf) if leaf in SUBLEAVES_DIFFER else leaf, NOTHING)
