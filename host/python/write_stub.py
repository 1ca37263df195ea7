"""Usage: write_stub.py _commands.py PACKAGE. Writes PACKAGE/_commands.pyi, with every keyword spelt out."""

import ast
import importlib
import sys
from pathlib import Path

source, package = map(Path, sys.argv[1:])
# The module is loaded without its package, since a build has no NumPy.
sys.path.insert(0, str(package))
core = importlib.import_module("_core")

tree = ast.parse(source.read_text())
stub: list[ast.stmt] = ast.parse("from typing import Literal\nfrom warpfrog._types import *").body
for node in tree.body:
    if isinstance(node, ast.ImportFrom):
        stub.append(node)
    elif isinstance(node, ast.FunctionDef) and node.decorator_list:
        own = {argument.arg for argument in node.args.args + node.args.kwonlyargs}
        for name, annotation, _ in core.keywords_of(node.name):
            if name not in own:
                node.args.kwonlyargs.append(ast.arg(name, ast.Name(annotation)))
                node.args.kw_defaults.append(ast.Constant(...))
        node.args.kwarg, node.decorator_list, node.body = None, [], [ast.Expr(ast.Constant(...))]
        stub.append(node)
(package / "_commands.pyi").write_text(ast.unparse(ast.Module(stub, [])) + "\n")
