"""Executing one notebook, and cleaning the result for git."""

import hashlib
import itertools
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from vocablab.notebooks import assigned, given_parameters, source_file, source_text
from vocabscale.errors import InputError, log
from vocabtool.files.writing import replacing

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}
# Otherwise standard error shows twice, among the kernel's notices of its start and its end.
QUIET_KERNEL = ["--IPKernelApp.capture_fd_output=False", "--IPKernelApp.log_level=CRITICAL"]
UNREADABLE = (ValueError, AttributeError, KeyError, nbformat.ValidationError)


def source_notebook(name: str) -> Any:
    path = source_file(name)
    try:
        notebook = jupytext.reads(
            source_text(path), "py:percent" if path.suffix == ".py" else "ipynb"
        )
    except UNREADABLE as error:
        raise InputError(f"{path} is not a notebook: {error}") from error
    notebook.metadata.pop("jupytext", None)
    notebook.metadata.update(nbformat.from_dict(METADATA))
    return notebook


def _has(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def written(notebook: Any) -> str:
    """A hash of the cells as they were typed."""
    cells = [cell.source for cell in notebook.cells if not _has(cell, "injected-parameters")]
    return hashlib.sha256(repr(cells).encode()).hexdigest()[:16]


def cleaned(notebook: Any) -> Any:
    """Without times, random ids or standard error, so that an equal run gives an equal file."""
    notebook.metadata.pop("papermill", None)
    notebook.metadata.update(nbformat.from_dict(METADATA))
    for number, cell in enumerate(notebook.cells):
        noise = ("papermill", "execution", "lines_to_next_cell")
        kept = {key: value for key, value in cell.metadata.items() if value and key not in noise}
        cell.id, cell.metadata = f"cell-{number}", nbformat.from_dict(kept)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    return notebook


def _keep_edits(target: Path, new: Any) -> None:
    """Move aside a file whose cells are neither the new ones nor as they came from a source."""
    try:
        old = nbformat.read(target, 4)
        if written(old) in (written(new), old.metadata.get("source_hash")):
            return
    except UNREADABLE:
        pass
    names = (target.with_stem(f"{target.stem}.edited-{n}") for n in itertools.count(1))
    kept = target.rename(next(name for name in names if not name.exists()))
    log.warning("%s held other text, which is now in %s.", target, kept)


def execute(
    notebook: str,
    pairs: Sequence[Sequence[str]] = (),
    file: str | None = None,
    out: str | None = None,
) -> Path:
    """Run a notebook in the current folder, and write it there or to `out` if it succeeds."""
    source = source_notebook(notebook)
    # The parameters of an earlier run would override those that the notebook now has.
    source.cells = [cell for cell in source.cells if not _has(cell, "injected-parameters")]
    if source_file(notebook).suffix == ".py":  # its result can be made again, so may be replaced
        source.metadata.source_hash = written(source)
    known = [name for c in source.cells if _has(c, "parameters") for name in assigned(c.source)]
    parameters = given_parameters(pairs, file, known)
    target = Path(out or f"{Path(notebook).stem}.ipynb")
    if target.is_dir():
        raise InputError(f"{target} is a folder; give the name of the .ipynb file to write.")
    with tempfile.TemporaryDirectory() as folder:
        nbformat.write(source, path := Path(folder) / "source.ipynb")
        try:
            executed = papermill.execute_notebook(
                path,
                None,
                parameters,
                progress_bar=False,  # it counts cells, and the page's own bar counts fits
                stderr_file=sys.stderr,
                start_timeout=300,
                extra_arguments=QUIET_KERNEL,
            )
        except DeadKernelError as error:
            raise InputError(f"{notebook}: the kernel died, perhaps for lack of memory.") from error
        except papermill.PapermillExecutionError as error:
            ours = error.ename == "InputError"
            cause = error.evalue if ours else f"{error.ename}: {error.evalue}"
            raise InputError(f"{Path(notebook).stem}: {cause}") from error
    with replacing(target) as temporary:
        nbformat.write(cleaned(executed), temporary)
        if target.exists():
            _keep_edits(target, executed)
    return target
