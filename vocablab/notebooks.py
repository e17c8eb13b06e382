"""The notebooks' sources and parameters, and computing their fits without Jupyter."""

import ast
import difflib
import re
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from vocabscale.errors import InputError
from vocabtool.files.table import read_text

PACKAGE = Path(__file__).parent
# A wheel has the sources inside the package; a checkout has them beside it.
SOURCES = next(p for p in (PACKAGE / "notebooks", PACKAGE.parent / "notebooks") if p.is_dir())
SHARED = PACKAGE / "shared_parameters.txt"
# Other spellings that are accepted for a parameter.
SPELLINGS = {"datasets": "dataset", "folder": "dataset", "draws": "groups", "backbones": "backbone"}


class Missing(Exception):
    """Ends a dry run, with the sentence on what is missing."""


def refuse_unknown(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in sorted(set(names) - set(known)):
        guess = "".join(f" Did you mean {m}?" for m in difflib.get_close_matches(name, known, 1))
        raise InputError(f"Unknown {kind} {name!r}.{guess} The choices are {', '.join(known)}.")


def source_file(notebook: str) -> Path:
    """The file of that path if there is one, and otherwise the book's notebook of that name."""
    path = Path(notebook)
    if path.suffix in (".py", ".ipynb") and path.is_file():
        return path
    refuse_unknown("notebook", [path.stem], sorted(file.stem for file in SOURCES.glob("*.py")))
    if path.name != notebook:
        raise InputError(f"There is no file {notebook}. The book's own notebook is {path.stem}.")
    return SOURCES / f"{path.stem}.py"


def given_parameters(
    pairs: Sequence[Sequence[str]], file: str | None, known: Collection[str]
) -> dict[str, Any]:
    """The parameters, which must be `known`. Each notebook converts and checks the values."""
    try:
        values = yaml.safe_load(read_text(Path(file)).expandtabs()) if file else {}
    except yaml.YAMLError as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{file} is not valid YAML or JSON: {cause}") from None
    if not isinstance(values, dict):
        raise InputError(f"{file} must hold lines of NAME: VALUE.")
    given = {}
    for typed, value in [*values.items(), *pairs]:
        name = str(typed).strip().lower().replace("-", "_")
        given[name if name in known else SPELLINGS.get(name, name)] = value
    refuse_unknown("parameter", given, known)
    return given


def assigned(code: str) -> list[str]:
    names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
    return [node.id for node in names if isinstance(node.ctx, ast.Store)]


def source_text(path: Path) -> str:
    """A source, with two kinds of line filled in.

    `# shared: NAME ...` declares those parameters, so that each has one description in the book.
    `# text: NAME` stands for a longer passage of prose, which is in the file `text/NAME.md`.
    """
    lines = {line.split()[0]: line for line in SHARED.read_text("utf-8").splitlines()}

    def filled(found: re.Match[str]) -> str:
        if found[1] == "text":
            prose = (SOURCES / "text" / f"{found[2]}.md").read_text("utf-8")
            return re.sub("(?m)^", "# ", prose.strip())
        refuse_unknown("shared parameter", found[2].split(), lines)
        return "\n".join(lines[name] for name in found[2].split())

    return re.sub(r"(?m)^# (shared|text): (.*)$", filled, read_text(path))


def tagged(path: Path, tag: str) -> str:
    """The code of a source's cells that have this tag."""
    cells = re.split(r"(?m)^(?=# %%)", source_text(path))
    return "".join(cell for cell in cells if re.match(rf'# %% tags=\[[^]]*"{tag}"', cell))


def fit_notebooks(
    notebooks: Sequence[str] = (),
    pairs: Sequence[Sequence[str]] = (),
    file: str | None = None,
    dry_run: bool = False,
) -> None:
    """Run the cells that ask for fits. A dry run only says what each notebook is missing."""
    paths = [source_file(name) for name in notebooks] or sorted(SOURCES.glob("*.py"))
    paths = [path for path in paths if "workers" in assigned(tagged(path, "parameters"))]
    if len(paths) < len(notebooks):
        raise InputError("Give the name or the .py source of notebooks that store their fits.")
    known = {name: None for path in paths for name in assigned(tagged(path, "parameters"))}
    given = given_parameters(pairs, file, known)

    errors = []
    # A notebook that searches comes first, since it chooses the settings of the others.
    for path in sorted(paths, key=lambda path: "fitting.search" not in tagged(path, "fits")):
        scope: dict[str, Any] = {"dry_run": dry_run}
        exec(tagged(path, "parameters"), scope)
        scope |= {name: value for name, value in given.items() if name in scope}
        try:
            exec(compile(tagged(path, "fits"), path.name, "exec"), scope)
            done = "No fit is missing." if dry_run else scope["given"].ledger
            print(f"{path.stem}: {done}", file=sys.stdout if dry_run else sys.stderr)
        except Missing as missing:
            print(f"{path.stem}: {missing}")
        except InputError as error:  # as for missing images: the other notebooks can still end
            errors.append(f"{path.stem}: {error}")
    if errors:
        raise InputError("\n".join(errors))
