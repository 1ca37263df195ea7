"""What the functions take."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray


class Frame(Protocol):
    """A DataFrame."""

    @property
    def columns(self) -> Any: ...


class Groups(Protocol):
    """A Fit, an InferenceData, a DataTree, or a Dataset of draws."""

    @property
    def attrs(self) -> Any: ...


Floats: TypeAlias = NDArray[np.float64]
Path: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = Path | Sequence[Path]
Names: TypeAlias = str | Sequence[str]
Numbers: TypeAlias = Sequence[float] | Floats
Values: TypeAlias = Mapping[str, Any]
DataSource: TypeAlias = Values | Frame | Path
Data: TypeAlias = DataSource | Sequence[DataSource]
Columns: TypeAlias = Mapping[str, Names]
Draws: TypeAlias = Groups | Path
NamedDraws: TypeAlias = Draws | Sequence[Draws] | Mapping[str, Draws]
Device: TypeAlias = Literal["auto", "cpu", "cuda"] | str
