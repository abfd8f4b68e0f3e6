"""An interpreted kernel gives what its machine code gives, or leaves the call to it."""

import math
import random

import numpy as np
import pytest

from gqbe_common.kernels.bits import bit_count, trailing_zeros
from gqbe_common.kernels.compiling import inline, kernel
from gqbe_common.kernels.interpreting import interpret


@kernel
def whole_operation(which, lefts, rights):
    a, b = lefts[0], rights[0]
    if which == 0:
        return a + b
    if which == 1:
        return a - b
    if which == 2:
        return a * b
    if which == 3:
        return a // b
    if which == 4:
        return a % b
    if which == 5:
        return a << (b & b >> 3)
    if which == 6:
        return a >> (b & b >> 3)
    return (a ^ b) * (a | b) - (a & b)


@kernel
def other_operations(ones, others, reals):
    a, b, x = ones[0], others[0], reals[0]
    flags = (a < b) + (x > 0) - (not a), ~(a < b) & (x > 0)
    return a / b, x**2, min(a, x), max(a, b, x > 0), -b, ~b, round(x), int(x), abs(b), flags, bit_count(b)


@inline
def _logarithm(number):
    return math.log(number)


@kernel
def count_then_take_logarithms(counts, numbers):
    for i, number in enumerate(numbers):
        counts[i % 2] += 1
        counts[2:] = i
        numbers[i] = _logarithm(number)
    return trailing_zeros(counts[0])


@kernel
def add_up(numbers):
    return numbers.sum()


def drawn(chance, dtype):
    limits = np.iinfo(dtype)
    small = chance.randint(max(limits.min, -70), 70)
    return np.array(
        [chance.choice([small, small, limits.max, chance.randint(limits.min, limits.max)])], dtype
    )


@pytest.mark.parametrize(
    "types",
    [
        (np.int32, np.int32),
        (np.int64, np.uint8),
        (np.uint32, np.uint32),
        (np.uint64, np.uint64),
        (np.uint64, np.int64),
    ],
)
def test_whole_numbers_widen_and_wrap_as_in_machine_code(types):
    chance, interpreted = random.Random(0), set()
    for _ in range(2000):
        arguments = chance.randrange(8), *(drawn(chance, dtype) for dtype in types)
        if (result := interpret(whole_operation, arguments)[0]) is not NotImplemented:
            compiled = whole_operation(*arguments)  # A float, if it may return numbers of mixed signs.
            assert type(compiled)(result) == compiled, arguments
            interpreted.add(arguments[0])
    assert len(interpreted) == 8


def test_floats_and_flags_behave_as_in_machine_code():
    chance = random.Random(0)
    for _ in range(500):
        real = np.array([chance.choice([2.5, -0.5, chance.uniform(-1e6, 1e6)])])
        arguments = drawn(chance, np.int32), drawn(chance, np.int64), real
        assert repr(interpret(other_operations, arguments)[0]) == repr(other_operations(*arguments))


@pytest.mark.parametrize(("last", "steps"), [(0.0, 10**6), (5.0, 150)])
def test_a_call_that_cannot_go_on_is_undone(last, steps):
    counts, numbers = np.arange(4), np.array([1.0, 2.0, 3.0] * 4 + [last])
    assert interpret(count_then_take_logarithms, (counts, numbers), steps)[0] is NotImplemented
    assert counts.tolist() == [0, 1, 2, 3]
    assert numbers.tolist() == [1.0, 2.0, 3.0] * 4 + [last]


def test_a_finished_call_keeps_what_it_wrote():
    counts, numbers = np.zeros(3, np.int64), np.ones(8)
    assert interpret(count_then_take_logarithms, (counts, numbers))[0] == 2
    assert (counts.tolist(), numbers.tolist()) == ([4, 4, 7], [0.0] * 8)


def test_what_numpy_would_round_otherwise_is_left_to_machine_code():
    assert interpret(add_up, (np.arange(4),))[0] == 6
    assert interpret(add_up, (np.ones(4),))[0] is NotImplemented
