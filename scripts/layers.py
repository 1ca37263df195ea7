"""Checks that each folder includes only the folders below it. docs/contributing explains the order."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include "([\w/.]+)"', re.MULTILINE)

# A folder may include those that it names, and all that they may.
BUILDS_ON = {
    "kernels": [],
    "include": [],
    "host/support": [],
    "diagnostics": ["kernels", "host/support"],
    "models/graph": ["kernels", "host/support"],
    "models/library": ["models/graph"],
    "models/codegen": ["models/graph"],
    "models/stan": ["models/library"],
    "host/toolchain": ["host/support"],
    "host/backends": ["host/toolchain", "models/codegen", "diagnostics"],
    "host/inference": ["host/backends", "models/stan"],
    "host/formats": ["host/inference"],
    "host/analysis": ["host/formats"],
    "host/report": ["host/analysis"],
    "host/services": ["host/report"],
    "host/cli": ["host/services"],
    "host/python": ["host/services"],
    "host/api": ["host/services", "include"],
}


def allowed(folder: str) -> set[str]:
    return {folder}.union(*(allowed(lower) for lower in BUILDS_ON[folder]))


def folder_of(path: str) -> str | None:
    # The library's users write <warpfrog/...>, without the folder that holds it.
    path = "include/" + path if path.startswith("warpfrog/") else path
    return next((folder for folder in BUILDS_ON if path.startswith(folder + "/")), None)


def faults_in(path: Path) -> list[str]:
    name = path.relative_to(ROOT).as_posix()
    folder = folder_of(name)
    if folder is None:
        return [f"{name}: its folder is not in scripts/layers.py"]
    wrong = [
        header for header in INCLUDE.findall(path.read_text()) if folder_of(header) not in allowed(folder)
    ]
    return [f"{name}: {folder} may not include {header}" for header in wrong]


def main() -> int:
    tops = sorted({folder.partition("/")[0] for folder in BUILDS_ON})
    sources = [
        path for top in tops for path in (ROOT / top).rglob("*") if path.suffix in {".hpp", ".cpp", ".cu"}
    ]
    faults = [fault for path in sorted(sources) for fault in faults_in(path)]
    print(*faults, f"includes: {len(faults)} findings in {len(sources)} files", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
