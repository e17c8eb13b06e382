"""The packages' sizes, and the one direction in which they import."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGES = ["vocabscale", "vocabtool", "vocablab"]  # each may import those before it
FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts): file
    for package in PACKAGES
    for file in (ROOT / package).rglob("*.py")
}


def imported(file):
    """Our modules that a file imports anywhere, inside its functions too."""
    names = set()
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
    return names & FILES.keys()


IMPORTS = {module: imported(file) for module, file in FILES.items()}
HANDED_OVER = {"vocablab.execute", "vocablab.notebooks"}  # by the commands `run` and `fit`


def test_only_the_commands_run_and_fit_import_a_later_package():
    def place(module):
        return PACKAGES.index(module.partition(".")[0])

    upwards = {(a, b) for a in IMPORTS for b in IMPORTS[a] if place(b) > place(a)}
    assert upwards == {("vocabtool.cli", module) for module in HANDED_OVER}


@pytest.mark.parametrize("depth", [2, 3], ids=["folders", "files"])
def test_no_two_parts_import_each_other(depth):
    def part(module):
        return ".".join(module.split(".")[:depth])

    graph = {part(module): set() for module in IMPORTS}
    for module, others in IMPORTS.items():
        graph[part(module)] |= set(map(part, others)) - {part(module)}
    assert len(list(TopologicalSorter(graph).static_order())) == len(graph)  # a cycle raises


def test_importing_svft_loads_nothing_of_the_tool_the_cache_or_the_photos():
    code = "import sys; from vocabscale import svft; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    modules = set(done.stdout.split())
    assert "vocabscale.methods.svft" in modules
    assert not modules & {"vocabtool", "vocablab", "sqlite3", "pillow_heif", "pi_heif", "open_clip"}


def test_the_line_budgets():
    def lines(*folders):
        files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
        return sum(len(file.read_bytes().splitlines()) for file in files)

    at_the_root = len((ROOT / "conftest.py").read_bytes().splitlines())
    assert lines("vocabscale") <= 3000
    assert lines(*PACKAGES, "notebooks", "book") + at_the_root <= 16_300
