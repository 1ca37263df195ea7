import sys
from typing import TextIO


def _stream(wanted: bool | None) -> TextIO | None:
    if wanted is False:
        return None
    # A notebook paints standard error red.
    if type(sys.stdout).__module__.startswith("ipykernel"):
        return sys.stdout
    return sys.stderr if wanted or (sys.stderr is not None and sys.stderr.isatty()) else None


class ProgressLine:
    """One line, rewritten with carriage returns alone, which both terminals and notebooks obey."""

    def __init__(self, wanted: bool | None) -> None:
        self._stream = _stream(wanted)
        self._shown = ""

    def show(self, line: str) -> None:
        if self._stream is None or line == self._shown:
            return
        # The line is recorded before it is written, so that it is cleared even if Ctrl-C cuts it short.
        before, self._shown = self._shown, line
        self._stream.write("\r" + line.ljust(len(before)) + ("" if line else "\r"))
        self._stream.flush()
