"""What is to become of the floors or of the bays, or why it cannot be done."""

import numbers
from dataclasses import dataclass
from typing import Self

from texsynth.defaults import CHANGES
from texsynth.errors import InputError
from texsynth.facade.splices import by_count, by_length, jumps, spliced_length
from texsynth.facade.strips import Strips

_MOST_STRETCH = 2.0  # Past this, the windows no longer look like the same ones.
_TYPICAL_CLASH = 0.7  # A join that is as likely to show as not,
_TYPICAL_STRETCH = 0.2  # and such a stretch.
_STRIPS, _SIDES = ("floor", "bay"), ("height", "width")


@dataclass(frozen=True, eq=False)
class Plan:
    """The `strips` along an `axis` are laid in this `order`, and stretched to this `length`."""

    axis: int
    strips: Strips
    order: list[int]
    length: int

    @classmethod
    def adding(cls, axis: int, strips: Strips, change: int) -> Self:
        count, name = len(strips.centres), _STRIPS[axis]
        if change and not count:
            raise InputError(
                f"shows no {name}s that repeat: rectify it first, or grow it with synthesize",
                "the picture",
            )
        if change and count + change < 2:
            raise InputError(
                f"has {count} {name}s, and those at both ends stay: remove at most {count - 2}",
                "the picture",
            )
        order = by_count(strips, change) if change else list(range(count))
        return cls(axis, strips, order, spliced_length(strips, order))

    @classmethod
    def to_length(cls, axis: int, strips: Strips, length: int) -> Self:
        order = by_length(strips, length)
        natural = spliced_length(strips, order)
        if not 1 / _MOST_STRETCH <= length / natural <= _MOST_STRETCH:
            raise InputError(
                f"has a {_SIDES[axis]} of {natural} with {_counted(len(order), axis)}, "
                f"too far from {length}: give a nearer size",
                "the picture",
            )
        return cls(axis, strips, order, length)

    @property
    def stretch(self) -> float:
        return self.length / spliced_length(self.strips, self.order) - 1

    @property
    def doubt(self) -> float:
        clash = max((self.strips.clashes[jump] for jump in jumps(self.order)), default=0)
        fault = max(float(clash) / _TYPICAL_CLASH, abs(self.stretch) / _TYPICAL_STRETCH)
        return fault / (fault + 1)


def as_change(value: int, name: str) -> int:
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not is_whole or int(value) not in CHANGES:
        raise InputError(
            f"is {value!r}: give a whole number from {CHANGES[0]} to {CHANGES[-1]}", name
        )
    return int(value)


def describe(floors: Plan, bays: Plan) -> tuple[str, ...]:
    found = (_counted(len(plan.strips.centres), plan.axis) for plan in (bays, floors))
    made = [_counted(len(plan.order), plan.axis) for plan in (bays, floors) if plan.order]
    stretches = [
        f"Its {_SIDES[plan.axis]} is {'stretched' if plan.stretch > 0 else 'squeezed'} "
        f"by {abs(plan.stretch):.1%}."
        for plan in (bays, floors)
        if plan.stretch
    ]
    result = [f"The result has {' and '.join(made)}."] if made else []
    return (f"Found {' and '.join(found)}.", *result, *stretches)


def _counted(count: int, axis: int) -> str:
    return f"{count} {_STRIPS[axis]}s" if count else f"no {_STRIPS[axis]}s that repeat"
