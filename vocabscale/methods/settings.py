"""A method's own settings for a backbone: those that the notebook `settings` chose, or a rule's."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from vocabscale.errors import log
from vocabscale.methods.problem import Linear, Problem

SEARCHED = Path(__file__).parent / "searched"
Settings = TypeVar("Settings", bound=Any)


@dataclass(frozen=True)
class Fitted(Linear):
    """A scorer that says how it was fitted."""

    settings: Any  # with every field filled in
    step: str  # where its step size came from: "given", "searched" or "not searched"


def settings_file(backbone: str, folder: Path = SEARCHED) -> Path:
    return folder / f"settings.{backbone.replace('/', '--').replace(':', '-')}.json"


def chosen(
    backbone: str,
    method: str,
    options: dict[str, Any],
    suite: str = "openness",
    folder: Path = SEARCHED,
) -> dict[str, Any]:
    """The values that the search chose for the function called `method`, if it was searched.

    A variant, given by its `options`, takes the values of the nearest variant that was searched
    and that steps in the same space: `direct` embeddings or tokens. `suite` names the tasks that
    the values were chosen on; users get those of the everyday classes.
    """
    file = settings_file(backbone, folder)
    fitting = [
        entry
        for entry in (json.loads(file.read_bytes()) if file.exists() else [])
        if (entry["suite"], entry["function"]) == (suite, method)
        and entry["options"].items() <= options.items()
        and entry["options"].get("direct", False) == options.get("direct", False)
    ]
    return max(fitting, key=lambda entry: len(entry["options"]))["chosen"] if fitting else {}


def completed(
    given: Settings, problem: Problem, method: str, rule: Callable[[], dict], **options: Any
) -> tuple[Settings, str]:
    """`given`, with the method's own value in each field that is None, and their source.

    `rule` gives the values for a backbone that was not searched.
    """
    missing = {name for name, value in vars(given).items() if value is None}
    source = "searched" if missing & {"lr", "eta"} else "given"
    values = chosen(problem.backbone.name, method, options) if problem.backbone else {}
    if not values and missing & {"lr", "eta", "lam"}:
        values = rule()
        if source == "searched":
            source = "not searched"
            log.info("The step size of %s was not searched for this model: %s.", method, values)
    return replace(given, **{name: values[name] for name in missing & values.keys()}), source
