"""Model-specific registers as a strict CPU has them: what is not defined traps."""

ALL = (1 << 64) - 1


class Trap(Exception):
    """The CPU would raise #GP."""


def bit(number):
    return 1 << number


def mask(high, low=0):
    return (1 << high + 1) - (1 << low)


def field(value, high, low=None):
    low = high if low is None else low
    return (value & mask(high, low)) >> low


def signed(value, width):
    return value - (value >> width - 1 << width)


class Stored:
    """Keeps what is written. A change to a bit outside `writable` traps."""

    def __init__(self, value=0, writable=ALL):
        self.value = self.at_reset = value
        self.writable = writable

    def read(self):
        return self.value

    def write(self, value):
        if (value ^ self.value) & ~self.writable:
            raise Trap
        self.value = value


def refuse(*_):
    raise Trap


class Live:
    """A register made of functions. It is read-only if it has no `write`."""

    def __init__(self, read, write=refuse):
        self.read, self.write = read, write


def constant(value):
    return Live(lambda: value)


ABSENT = Live(refuse)
