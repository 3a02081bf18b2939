"""One measurement, with what it is held against."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    # A peer or a limit, and its figure in the same unit.
    beside: tuple[str, float] | None = None
    at_most: float | None = None
    at_least: float | None = None
    more_is_better: bool = False

    @property
    def over_target(self) -> float:
        """Above 1 if the target is missed."""
        if self.at_least is not None:
            return ratio(self.at_least, self.value)
        return 0 if self.at_most is None else ratio(self.value, self.at_most)

    @property
    def over_peer(self) -> float:
        """Above 1 if the peer or the limit is better."""
        if self.beside is None:
            return 0
        return ratio(self.beside[1], self.value) if self.more_is_better else ratio(self.value, self.beside[1])

    def __str__(self) -> str:
        def amount(value: float) -> str:
            return f"{value:.{0 if abs(value) >= 1000 else 4}{'f' if abs(value) >= 1000 else 'g'}} {self.unit}".strip()

        parts = [f"{self.name}: {amount(self.value)}"]
        if self.beside:
            parts.append(f"{self.beside[0]}: {amount(self.beside[1])}")
        for word, target in (("at most", self.at_most), ("at least", self.at_least)):
            if target is not None:
                parts.append(f"target: {word} {amount(target)}, {'MISSED' if self.over_target > 1 else 'met'}")
        return " | ".join(parts)


def speed_up(name: str, value: float, peer: str, at_least: float | None) -> Figure:
    return Figure(name, value, "x", (peer, 1), at_least=at_least, more_is_better=True)


def ratio(over: float, under: float) -> float:
    return over / under if under > 0 else math.inf if over > 0 else 0
