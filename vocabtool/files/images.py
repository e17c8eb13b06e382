"""Finding the photos in a folder."""

from collections.abc import Iterator
from pathlib import Path

SUFFIXES = ".avif .bmp .gif .heic .heif .jfif .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split()


def visible(folder: Path) -> list[Path]:
    """A folder's entries, sorted, without what is hidden or left by a file manager."""
    clutter = (".", "__MACOSX", "@eaDir", "Thumbs.db", "desktop.ini")
    return sorted(path for path in folder.iterdir() if not path.name.startswith(clutter))


def is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def files(folder: Path) -> Iterator[Path]:
    """Every visible file in or below a folder, sorted."""
    for path in visible(folder):
        if not path.is_dir():
            yield path
        elif not (path.is_symlink() and folder.resolve().is_relative_to(path.resolve())):  # a loop
            yield from files(path)


def find_images(folder: Path) -> list[Path]:
    """Every image in or below a folder, sorted, without hidden files and folders."""
    return list(filter(is_image, files(folder)))
