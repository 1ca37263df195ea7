import ast
import graphlib
import inspect
import re
import subprocess
from pathlib import Path

import warpfrog

ROOT = Path(__file__).resolve().parents[2]


def test_the_module_exports_no_symbol_of_hdf5():
    symbols = subprocess.run(
        ["nm", "-D", warpfrog._core.__file__], capture_output=True, text=True, check=True
    ).stdout
    assert "PyInit__core" in symbols
    assert not re.search(r" H5", symbols)


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and those for type checkers count too."""
    imports = {}
    for path in (ROOT / "host/python/warpfrog").glob("_[a-z]*.py"):
        nodes = [
            node
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.Import | ast.ImportFrom)
        ]
        imports[path.stem] = set(re.findall(r"\b_[a-z_]+", " ".join(map(ast.unparse, nodes))))
    assert "_fit" in imports["_commands"]
    graphlib.TopologicalSorter(imports).prepare()


def test_type_checkers_get_every_keyword():
    stub = ast.parse(Path(warpfrog.__file__).with_name("_commands.pyi").read_text())
    functions = [node for node in stub.body if isinstance(node, ast.FunctionDef)]
    assert len(functions) >= 14
    for function in functions:
        names = [argument.arg for argument in function.args.args + function.args.kwonlyargs]
        assert names == list(inspect.signature(getattr(warpfrog, function.name)).parameters)


def test_a_failed_build_names_every_package():
    listed = re.search(r"build\) packages\+=\((.*?)\)", (ROOT / "scripts/install").read_text(), re.DOTALL)[1]
    named = re.split(r"[\s\\]+", (ROOT / "pyproject.toml").read_text())
    # pip brings these two itself.
    assert set(listed.split()) - set(named) == {"cmake", "ninja-build"}
