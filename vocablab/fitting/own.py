"""A reader's own methods. Their code may import anything, so their fits are never stored."""

import importlib
import sys
from functools import partial
from pathlib import Path
from typing import Any

from vocablab.parameters import Given
from vocabscale.errors import InputError
from vocabscale.methods.problem import Problem, Scorer


def own_methods(given: Given) -> dict[str, partial]:
    """Those of the parameter `methods`, each `[NAME=]FILE.py:FUNCTION` or `MODULE:FUNCTION`."""
    methods = {}
    for item in given.methods:
        place, _, name = item.rpartition(":")
        label = ""
        if not Path(place).is_file():
            label, _, place = (part.strip() for part in place.rpartition("="))
        file = Path(place).absolute()
        if not (file.is_file() if file.suffix == ".py" else place):
            raise InputError(f"The parameter methods must be FILE.py:FUNCTION, not {item!r}.")
        source = file.read_bytes().decode("utf-8-sig") if file.suffix == ".py" else None
        method = partial(own_method, place=str(file) if source else place, name=name, source=source)
        methods[label or f"{file.stem if source else place}:{name}"] = method
    return methods


def own_method(problem: Problem, *, place: str, name: str, source: str | None) -> Scorer:
    """A file is held as its text, which a worker elsewhere can run too."""
    scope: dict[str, Any] = {"__name__": __name__, "__file__": place}
    if source is None:
        function = getattr(importlib.import_module(place), name, None)
    else:
        if str(Path(place).parent) not in sys.path:  # for the modules that lie beside it
            sys.path.append(str(Path(place).parent))
        exec(compile(source, place, "exec", dont_inherit=True), scope)
        function = scope.get(name)
    if not callable(function):
        raise InputError(f"{place}, of the parameter `methods`, defines no function {name!r}.")
    return function(problem)
