"""Imports point one way, as docs/architecture.md draws them."""

import ast
import graphlib
import re
from importlib.util import resolve_name
from pathlib import Path

import svmcore
import svmimpute


def find_modules():
    for package in (svmcore, svmimpute):
        root = Path(package.__file__).parent
        for path in root.rglob("*.py"):
            parts = (root.name, *path.relative_to(root).with_suffix("").parts)
            yield ".".join(parts).removesuffix(".__init__"), (".".join(parts[:-1]), path)


MODULES = dict(find_modules())
FACES = {"svmcore", "svmimpute", "svmimpute.__main__"}


def imports_of(package, path):
    """Also those inside functions, and those that only a type checker sees."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{base}.{alias.name}" for alias in node.names):
                yield name if name in MODULES or base == "sklearn" else base


IMPORTS = {module: set(imports_of(*place)) for module, place in MODULES.items()}


def importers(prefix):
    return {m for m, names in IMPORTS.items() if any(n.startswith(prefix) for n in names)}


def drawn_layers():
    """In the diagram's order, from the top."""
    page = (Path(__file__).parents[1] / "docs/architecture.md").read_text("utf-8")
    package = ""
    for line in page.split("```text\n")[1].split("```")[0].splitlines():
        package = line[:12].strip() or package
        yield from (f"{package}.{name}" for name in re.findall(r"\b_\w+", line[12:44]))


def layer_of(module):
    return ".".join(module.split(".")[:2])


def test_the_diagram_has_every_layer_once():
    layers = {layer_of(module) for module in MODULES} - FACES
    assert sorted(drawn_layers()) == sorted(layers)


def test_imports_go_down_the_diagram():
    depth = {layer: place for place, layer in enumerate(drawn_layers())}
    upwards = [
        (module, name)
        for module, names in IMPORTS.items()
        for name in names
        if depth.get(layer_of(name), len(depth)) < depth.get(layer_of(module), -1)
    ]
    assert not upwards


def test_no_module_imports_itself_by_way_of_others():
    order = list(graphlib.TopologicalSorter(IMPORTS).static_order())  # a CycleError names them
    assert order.index("svmimpute._models.svm") < order.index("svmimpute._cli.commands")


def test_svmcore_knows_nothing_of_svmimpute_and_nothing_leans_on_libsvm():
    assert not [module for module in importers("svmimpute") if module.startswith("svmcore")]
    assert importers("sklearn") and not importers("sklearn.svm")


def test_svmimpute_shares_only_five_of_svmcores_private_modules():
    ours = (names for module, names in IMPORTS.items() if module.startswith("svmimpute"))
    private = {name for names in ours for name in names if name.startswith("svmcore._")}
    shared = ("_threads", "_gaussians", "_batches", "_groups", "_products")
    assert private == {f"svmcore.{name}" for name in shared}
