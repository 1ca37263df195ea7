"""What the driver asks of one peer's process."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    peer: str
    model: str
    program: str  # the Stan file, or the peer's build of it
    data: str
    chains: int
    warmup: int | None  # None is the peer's default
    draws: int
    correlated: bool  # whether to use a dense or low-rank metric
    suite: str
    precision: str
    seed: int
    limit: float  # seconds of warm-up and sampling
