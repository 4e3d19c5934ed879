"""A measured value, with its 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from semattn.errors import SemattnError


@dataclass(frozen=True)
class Estimate:
    """Subtracting one from another pairs their bootstrap draws, or else their seeds."""

    value: float
    low: float
    high: float
    #: How many runs it rests on. None where nothing was trained or drawn at random.
    seeds: int | None = None
    #: Each run's own value, and how many pairs each was scored on.
    runs: tuple[float, ...] = field(default=(), repr=False)
    pairs: int = field(default=0, repr=False)
    draws: np.ndarray | None = field(default=None, repr=False, compare=False)
    #: For a difference of two estimates, the wider range of their runs.
    parts_range: float = field(default=0, repr=False, compare=False)

    @property
    def seed_range(self) -> float:
        """How far apart its runs are, which shows how unstable its training is."""
        return max(self.parts_range, float(np.ptp(self.runs or [0])))

    @classmethod
    def exact(cls, value: float) -> Self:
        return cls(float(value), float(value), float(value))

    @classmethod
    def of(cls, interval: Sequence[float | None], seeds: int | None = None) -> Self:
        """From a record's `[value, low, high]`."""
        value, low, high = np.array(interval, dtype=float).tolist()
        return cls(value, low, high, seeds)

    @classmethod
    def over_seeds(cls, values: ArrayLike) -> Self:
        """The mean of one value for each run, with Student's interval."""
        from scipy.special import stdtrit

        runs = np.array(values, dtype=float)
        n, mean = len(runs), float(runs.mean())
        reach = float(stdtrit(n - 1, 0.975) * runs.std(ddof=1) / n**0.5) if n > 1 else math.nan
        return cls(mean, mean - reach, mean + reach, n, tuple(runs.tolist()))

    @classmethod
    def from_draws(cls, value: float, draws: np.ndarray, seeds: int | None) -> Self:
        low, high = np.percentile(draws, [2.5, 97.5]).tolist()
        return cls(value, low, high, seeds, draws=draws)

    def __neg__(self) -> "Estimate":
        draws, runs = None if self.draws is None else -self.draws, tuple(-r for r in self.runs)
        return replace(
            self, value=-self.value, low=-self.high, high=-self.low, runs=runs, draws=draws
        )

    def __sub__(self, other: "Estimate | float") -> "Estimate":
        if not isinstance(other, Estimate):
            draws = None if self.draws is None else self.draws - other
            value, low, high = self.value - other, self.low - other, self.high - other
            runs = tuple(run - other for run in self.runs)
            return replace(self, value=value, low=low, high=high, runs=runs, draws=draws)
        if self.draws is not None and other.draws is not None:
            seeds = min((n for n in (self.seeds, other.seeds) if n is not None), default=None)
            found = self.from_draws(self.value - other.value, self.draws - other.draws, seeds)
            return replace(found, parts_range=max(self.seed_range, other.seed_range))
        if self.runs and len(self.runs) == len(other.runs):
            return self.over_seeds(np.subtract(self.runs, other.runs))
        raise SemattnError("These two estimates share neither bootstrap draws nor seeds.")

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        if math.isnan(self.value):
            return "undefined"
        has_width = self.low < self.high
        ends = f" [{self.low:{spec}}, {self.high:{spec}}]" if has_width else ""
        return f"{self.value:{spec}}{ends}".replace("-", "−")
