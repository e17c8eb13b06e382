"""Writes that leave the old file or the new one, and cells that stay text."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from vocabscale.photo import StrPath


@contextmanager
def replacing(path: StrPath, like: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path of the same name, which replaces `path` if the block succeeds.

    The new file gets the permissions of the file `like`, or else those of the one it replaces.
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".vocabscale-", dir=path.parent) as folder:
        temporary = Path(folder, path.name)
        yield temporary
        if (like or path).exists():
            shutil.copymode(like or path, temporary)
        os.replace(temporary, path)


def as_text(cell: str) -> str:
    """A CSV cell that a spreadsheet will not run as a formula, also if it splits the cell at a
    semicolon or a tab. A signed figure is left as it is."""
    if re.fullmatch(r"[-+]\d+(\.\d+)?", cell):
        return cell
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[-=+@])", r"\1'", cell)
