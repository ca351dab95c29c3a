"""What benchmarks share: interleaved timing, stamps, and results that know their target."""

import statistics
import struct
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
STAMP = slice(4, 12)  # of a serialised message with a header, after the name of its encoding


@dataclass(frozen=True)
class Result:
    """One measured figure. ``detail`` gives the measurements that it came from."""

    name: str
    value: float
    unit: str
    detail: str = ""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        limits = ((">=", self.at_least), ("<=", self.at_most))
        target = " and ".join(f"{sign} {limit:g}" for sign, limit in limits if limit is not None)
        verdict = f"{'met' if self.met else 'MISSED'} ({target})" if target else ""
        return f"{self.name:<58} {self.value:>9.4g} {self.unit:<4} {verdict:<18} {self.detail}"


def stamped(raw: bytearray) -> bytes:
    """Writes the present time into a serialised message, and returns a copy to send."""
    raw[STAMP] = struct.pack("<iI", *divmod(time.time_ns(), 10**9))
    return bytes(raw)


def race(
    runners: Mapping[str, Callable[[], object]], rounds: int = 7, seconds: float = 0.1
) -> dict[str, float]:
    """The median seconds per call of each runner. They take turns, so noise falls on all."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    for run in runners.values():
        run()
    for _ in range(rounds):
        for name, run in runners.items():
            end = time.perf_counter() + seconds
            while (start := time.perf_counter()) < end:
                run()
                times[name].append(time.perf_counter() - start)
    return {name: statistics.median(taken) for name, taken in times.items()}
