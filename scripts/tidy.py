"""Runs clang-tidy on every compiled source, or on those under the given paths.

Most of clang-tidy's time goes into library headers, so sources with the same flags are checked as one
translation unit. Those whose private names clash there are checked again in a smaller one.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
DIAGNOSTIC_START = re.compile(r"^(?=\S.*:\d+:\d+: (?:warning|error): )", re.MULTILINE)
# It is in the compiler's own format, and would hide a missing include.
PRECOMPILED_HEADER = re.compile(r"-include \S*cmake_pch\.hxx")

Flags = tuple[str, ...]


def sources_by_flags(paths: list[Path]) -> dict[Flags, list[str]]:
    groups: dict[Flags, list[str]] = defaultdict(list)
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(BUILD) or not any(source.is_relative_to(path) for path in paths):
            continue
        words = shlex.split(PRECOMPILED_HEADER.sub("", entry["command"]))
        flags = tuple(word for word in words[1 : words.index("-o")] if not word.startswith("-O"))
        groups[flags].append(str(source))
    return groups


def diagnose(flags: Flags, sources: list[str]) -> list[str]:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=BUILD) as unit:
        unit.writelines(f'#include "{source}"\n' for source in sources)
        unit.flush()
        tidy = ["clang-tidy-14", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", unit.name]
        command = [*tidy, "--", *flags, "-ferror-limit=0", "-Wno-unknown-warning-option"]
        run = subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=False)
    found = [text for text in DIAGNOSTIC_START.split(run.stdout) if text.strip()]
    return found or ([f"clang-tidy failed on {sources}:\n{run.stderr}"] if run.returncode else [])


def source_of(diagnostic: str) -> str:
    return diagnostic.partition(":")[0]


def check(flags: Flags, sources: list[str]) -> list[str]:
    found = diagnose(flags, sources)
    broken = {source_of(text) for text in found if "[clang-diagnostic-error]" in text}
    if not broken or len(sources) == 1:
        return found
    if broken < set(sources):
        others = [text for text in found if source_of(text) not in broken]
        return others + check(flags, sorted(broken))
    half = len(sources) // 2
    return check(flags, sources[:half]) + check(flags, sources[half:])


def main() -> int:
    groups = sources_by_flags([Path(word).resolve() for word in sys.argv[1:]] or [ROOT])
    if not groups:
        sys.exit("no compiled source lies under those paths")
    largest_first = sorted(groups.items(), key=lambda group: -len(group[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        found = {text for texts in pool.map(lambda group: check(*group), largest_first) for text in texts}
    print(*sorted(found), sep="", end="")
    print(f"clang-tidy: {len(found)} findings in {sum(map(len, groups.values()))} sources")
    return int(bool(found))


if __name__ == "__main__":
    sys.exit(main())
