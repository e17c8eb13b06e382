"""Executing one notebook from its jupytext source, and cleaning the result for git."""

import ast
import difflib
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
import yaml
from nbclient.exceptions import DeadKernelError

from vocabscale.data.names import read_text
from vocabscale.files import InputError, replacing

PACKAGE = Path(__file__).parents[1]
# A wheel has the sources inside the package; a checkout has them beside it.
SOURCES = next(p for p in (PACKAGE / "notebooks", PACKAGE.parent / "notebooks") if p.is_dir())
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def _unknown(kind: str, name: str, known: Sequence[str]) -> InputError:
    guess = "".join(f" Did you mean {m}?" for m in difflib.get_close_matches(name, known, 1))
    return InputError(f"Unknown {kind} {name!r}.{guess} The choices are {', '.join(known)}.")


def _parameters(pairs: Sequence[Sequence[str]], file: str | None) -> dict[str, Any]:
    """The values stay as they were typed; each notebook converts and checks its own."""
    try:
        values = yaml.safe_load(read_text(Path(file)).expandtabs()) if file else {}
    except yaml.YAMLError as error:
        raise InputError(
            f"{file} is not valid YAML or JSON: {' '.join(str(error).split())}"
        ) from None
    if not isinstance(values, dict):
        raise InputError(f"{file} must hold lines of NAME: VALUE.")
    given = [*values.items(), *pairs]
    return {str(name).strip().lower().replace("-", "_"): value for name, value in given}


def source_notebook(name: str) -> Any:
    known = sorted(path.stem for path in SOURCES.glob("*.py"))
    if Path(name).stem not in known:
        raise _unknown("notebook", name, known)
    notebook = jupytext.read(SOURCES / f"{Path(name).stem}.py", fmt="py:percent")
    notebook.metadata = nbformat.from_dict(METADATA)
    return notebook


def cleaned(notebook: Any) -> Any:
    """Without times, random ids or standard error, so that an equal run gives an equal file."""
    notebook.metadata = nbformat.from_dict(METADATA)
    for number, cell in enumerate(notebook.cells):
        kept = {key: cell.metadata[key] for key in ("tags", "mystnb") if cell.metadata.get(key)}
        cell.id, cell.metadata = f"cell-{number}", nbformat.from_dict(kept)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


def execute(
    notebook: str,
    pairs: Sequence[Sequence[str]] = (),
    file: str | None = None,
    out: str | None = None,
) -> Path:
    """Run a notebook in the current folder, and write it there or to `out` if it succeeds."""
    source, parameters = source_notebook(notebook), _parameters(pairs, file)
    (cell,) = (c for c in source.cells if "parameters" in c.metadata.get("tags", ()))
    known = [node.id for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Name)]
    for name in parameters.keys() - set(known):
        raise _unknown("parameter", name, known)
    target = Path(out or f"{Path(notebook).stem}.ipynb")
    if target.is_dir():
        raise InputError(f"{target} is a folder; give the name of the .ipynb file to write.")
    with tempfile.TemporaryDirectory() as folder:
        nbformat.write(source, path := Path(folder) / "source.ipynb")
        try:
            executed = papermill.execute_notebook(
                path, None, parameters, stderr_file=sys.stderr, start_timeout=300
            )
        except DeadKernelError as error:
            raise InputError(f"{notebook}: the kernel died, perhaps for lack of memory.") from error
        except papermill.PapermillExecutionError as error:
            cause = (
                error.evalue if error.ename == "InputError" else f"{error.ename}: {error.evalue}"
            )
            raise InputError(f"{Path(notebook).stem}: {cause}") from error
    with replacing(target) as temporary:
        nbformat.write(cleaned(executed), temporary)
    return target
