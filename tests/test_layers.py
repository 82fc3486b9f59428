"""Imports point one way, as docs/architecture.md draws them."""

import ast
import graphlib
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


def test_no_module_and_no_layer_imports_itself_by_way_of_others():
    def layer(module):
        return ".".join(module.split(".")[:2])

    modules, layers = graphlib.TopologicalSorter(IMPORTS), graphlib.TopologicalSorter()
    for module, names in IMPORTS.items():
        layers.add(layer(module), *{layer(name) for name in names} - {layer(module)})
    for graph, low, high in [
        (modules, "svmimpute._models.svm", "svmimpute._cli.commands"),
        (layers, "svmimpute._models", "svmimpute._cli"),
    ]:
        order = list(graph.static_order())  # raises CycleError, which names the cycle
        assert order.index(low) < order.index(high)


def test_svmcore_knows_nothing_of_svmimpute_and_nothing_leans_on_libsvm():
    assert not [module for module in importers("svmimpute") if module.startswith("svmcore")]
    assert importers("sklearn") and not importers("sklearn.svm")


def test_svmimpute_shares_only_three_of_svmcores_private_modules():
    ours = (names for module, names in IMPORTS.items() if module.startswith("svmimpute"))
    private = {name for names in ours for name in names if name.startswith("svmcore._")}
    assert private == {"svmcore._threads", "svmcore._gaussians", "svmcore._batches"}
