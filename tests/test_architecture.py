"""The shape of the package, read from its source."""

import ast
import graphlib
import sys

from tests.support import ROOT

# A package may import only those before it. `errors.py` comes before them all.
ORDER = ("system", "fastpath", "git", "config", "cache", "parsers", "per_file", "query")
ORDER += ("sharing", "checks", "history", "work", "report", "cli")
LAYERS = {name: layer for layer, name in enumerate(ORDER, 1)}
ENTRY_POINTS = {"graft.__init__", "graft.__main__", "graft.api"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in sorted((ROOT / "graft").rglob("*.py"))
}


def package(module):
    """`git` for `graft.git.status`; None for a base module."""
    name = [*module.split("."), ""][1]
    return name if name and (ROOT / "graft" / name).is_dir() else None


def imports(module):
    """The full name of all that a module imports, inside functions too."""
    for node in ast.walk(MODULES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parts = module.split(".")[: -node.level] + ([node.module] if node.module else [])
            yield from (".".join([*parts, alias.name]) for alias in node.names)


def importers(library):
    return {m for m in MODULES if any(name.split(".")[0] == library for name in imports(m))}


def test_every_package_has_a_layer():
    assert {package(module) for module in MODULES} - {None} <= set(LAYERS)


def test_imports_point_one_way():
    wrong = [
        (module, name)
        for module in MODULES.keys() - ENTRY_POINTS
        for name in imports(module)
        if name.startswith("graft.")
        and package(name) != package(module)
        and LAYERS.get(package(name), 0) >= LAYERS.get(package(module), 0)
    ]
    assert wrong == []


def test_only_the_git_package_imports_pygit2():
    assert {package(module) for module in importers("pygit2")} == {"git"}


def test_the_receipt_imports_only_the_standard_library():
    names = set(imports("graft.fastpath.__init__")) - {"graft.__version__"}
    assert {name.split(".")[0] for name in names} <= sys.stdlib_module_names


def test_only_the_command_line_prints_or_exits():
    # A receipt replays what the command line printed, so it speaks for the command line.
    allowed = ENTRY_POINTS | {"graft.fastpath.__init__"}
    voices = {"print", "exit", "quit", "SystemExit", "sys.exit", "sys.stdout", "sys.stderr"}
    wrong = [
        (module, name)
        for module, tree in MODULES.items()
        if package(module) != "cli" and module not in allowed
        for name in [*imports(module), *map(ast.unparse, names(tree))]
        if name in voices or (name.split(".")[0] == "rich" and name != "rich.cells.cell_len")
    ]
    assert wrong == []


def names(tree):
    return (node for node in ast.walk(tree) if isinstance(node, ast.Name | ast.Attribute))


def test_no_modules_import_each_other():
    def module_of(name):
        while name not in MODULES and f"{name}.__init__" not in MODULES:
            name = name.rpartition(".")[0]
        return name if name in MODULES else f"{name}.__init__"

    graph = {
        module: {module_of(name) for name in imports(module) if name.startswith("graft.")}
        for module in MODULES.keys() - ENTRY_POINTS
    }
    graphlib.TopologicalSorter(graph).prepare()  # raises CycleError, which names the cycle


def test_only_the_workarounds_use_pygit2s_private_interface():
    users = {module for module in MODULES if any(".ffi" in name for name in imports(module))}
    assert users == {"graft.git.workarounds"}
