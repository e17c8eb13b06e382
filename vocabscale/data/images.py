"""Finding photos in folders, and reading them the way a viewer shows them."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vocabscale.files import InputError, StrPath

Photo = StrPath | Image.Image

MAX_PIXELS = 250_000_000  # above a 200-megapixel phone photo
MAX_ASPECT = 100  # resizing the short side of a sliver would make the long side enormous
# HEIC is listed so that it is refused by name, not passed over, when Pillow has no plug-in for it.
SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jfif .jpeg .jpg .png .ppm .tif .tiff .webp".split()
)
SPLITS = {"train": ("train", "training"), "test": ("test", "testing", "val", "valid", "validation")}

Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS or MAX_PIXELS, MAX_PIXELS)


def read_image(photo: Photo) -> Image.Image:
    """Decode a photo to upright 8-bit RGB, with transparency composited onto white."""
    try:
        if isinstance(photo, Image.Image):
            return _as_shown(photo)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # refused just below
            with Image.open(photo) as image:
                return _as_shown(image)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the image {photo}: {error}") from error


def _as_shown(image: Image.Image) -> Image.Image:
    width, height = image.size
    if width * height > MAX_PIXELS or max(image.size) > MAX_ASPECT * min(image.size):
        raise ValueError(
            f"it is {width} x {height}; the limits are {MAX_PIXELS:,} pixels and {MAX_ASPECT}:1"
        )
    image = ImageOps.exif_transpose(image)
    if image.mode in ("F", "I"):
        raise ValueError("it has 32-bit pixels, whose range is unknown; save it with 8 or 16 bits")
    if image.mode.startswith("I;16"):  # grey, which `convert` would clip at 255
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _visible(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if not p.name.startswith((".", "__MACOSX", "@eaDir")))


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.is_dir()


def find_images(folder: Path) -> list[Path]:
    """Every image in or below a folder, sorted, without hidden files and folders."""
    found = []
    for path in _visible(folder):
        if path.is_dir():
            found += find_images(path)
        elif _is_image(path):
            found.append(path)
    return found


def class_folders(folder: Path) -> dict[str, list[Path]]:
    """The images of each class, from a folder that holds one folder per class."""
    classes = {path.name: find_images(path) for path in _visible(folder) if path.is_dir()}
    if not classes:
        raise InputError(f"{folder} has no class folders. Expected {folder}/<class>/<image>.")
    for name, images in classes.items():
        if name != name.encode(errors="replace").decode():
            raise InputError(
                f"The name of the folder {name!a} in {folder} is not UTF-8. Rename it."
            )
        if not images:
            raise InputError(f"The class folder {folder / name} is empty: it holds no images.")
    return classes


def split_folders(folder: StrPath) -> dict[str, dict[str, list[Path]]]:
    """Classes under the keys `train` and `test` if the folder is split, else under `all`."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Expected {folder}/<class>/<image>.")
    inside = {path.name.lower(): path for path in _visible(folder) if path.is_dir()}
    found = {
        split: paths[0]
        for split, spellings in SPLITS.items()
        if (paths := [inside[spelling] for spelling in spellings if spelling in inside])
    }
    # CIFAR-100 has a class called "train". A class holds images, and a split only folders.
    if all(any(map(_is_image, _visible(path))) for path in found.values()):
        return {"all": class_folders(folder)}
    return {split: class_folders(path) for split, path in found.items()}
