"""One photo, read the way a viewer shows it."""

import io
import os
import threading
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, BinaryIO

import numpy as np
from PIL import Image, ImageOps
from pillow_heif import register_heif_opener

from vocabscale.errors import InputError, refuse_torch_data

StrPath = str | os.PathLike[str]
Photo = StrPath | Image.Image | np.ndarray | bytes | BinaryIO
Classes = Mapping[str, Sequence[Photo]]

MAX_PIXELS = 250_000_000  # above a 200-megapixel phone photo
MAX_ASPECT = 100  # resizing the short side of a sliver would make the long side enormous

_pillow_limit = threading.Lock()
register_heif_opener()


def read_image(photo: Photo) -> Image.Image:
    """Decode a photo to upright 8-bit RGB, with transparency composited onto white."""
    with _opened(photo) as image:
        deep = any(form in str(getattr(image, "tile", "")) for form in (";16", "65535"))
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith(("I", "F")):  # grey, which `convert` would clip at 255
            image = _from_array(np.asarray(image))
        elif deep and 0 < np.asarray(image.convert("RGB")).max() < 16:
            raise ValueError("its 16-bit colours use at most 12 bits; save it with 8 bits")
        if image.has_transparency_data:
            white = Image.new("RGBA", image.size, "white")
            image = Image.alpha_composite(white, image.convert("RGBA"))
        return image.convert("RGB")


def listed(photos: Any) -> list[Photo]:
    """A caller's photos as a list that is not empty."""
    refuse_torch_data(photos)
    is_list = isinstance(photos, Iterable) and not isinstance(photos, str | bytes)
    if not is_list or not (found := list(photos)):
        raise InputError(f"Expected a list of photos, as paths or PIL images, not {photos!r:.80}.")
    return [photo.read() if hasattr(photo, "read") else photo for photo in found]


def check_images(photos: Iterable[Photo]) -> None:
    """Refuse files past the limits, or of no known format, by their headers alone."""
    for photo in photos:
        if isinstance(photo, str | os.PathLike):
            with _opened(photo):
                pass


@contextmanager
def _opened(photo: Any) -> Iterator[Image.Image]:
    """A photo within the limits, not yet decoded. Any fault in using it names it."""
    name = photo if isinstance(photo, str | os.PathLike) else f"given as {type(photo).__name__}"
    try:
        with ExitStack() as stack:
            if isinstance(photo, Image.Image):
                image = photo
            elif hasattr(photo, "__array__"):
                image = _from_array(np.asarray(photo))
            else:
                image = stack.enter_context(_opened_file(photo))
            width, height = image.size
            if width * height > MAX_PIXELS or max(image.size) > MAX_ASPECT * min(image.size):
                limits = f"{MAX_PIXELS:,} pixels and {MAX_ASPECT}:1"
                raise ValueError(f"it is {width} x {height}; the limits are {limits}")
            yield image
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read the image {name}: {error}") from error


@contextmanager
def _opened_file(file: Any) -> Iterator[Image.Image]:
    """Pillow's limit is lower than ours, and global, so it is raised for one photo at a time."""
    file = io.BytesIO(file) if isinstance(file, bytes | bytearray | memoryview) else file
    if not (isinstance(file, str | os.PathLike) or hasattr(file, "read")):
        raise ValueError("a photo is a path, a PIL image, an array, bytes or an open file")
    bomb = Image.DecompressionBombWarning
    with warnings.catch_warnings(action="ignore", category=bomb), ExitStack() as stack:
        try:
            image = Image.open(file)
        except Image.DecompressionBombError:
            stack.enter_context(_pillow_limit)
            stack.callback(setattr, Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
            Image.MAX_IMAGE_PIXELS = MAX_PIXELS
            image = Image.open(file)
        yield stack.enter_context(image)


def _from_array(pixels: np.ndarray) -> Image.Image:
    """Whole numbers are scaled by the bits that they use: cameras write 10 or 12 into 16."""
    if pixels.ndim == 3 and pixels.shape[2] > 4:  # channels first, as in torch
        pixels = pixels.transpose(1, 2, 0)
    if pixels.ndim not in (2, 3) or pixels.shape[2:] > (4,) or pixels.dtype.kind not in "biuf":
        raise ValueError(f"it is no picture, but {pixels.dtype} of shape {pixels.shape}")
    fractions = pixels.dtype.kind in "bf"
    low, high = pixels.min(), pixels.max()
    if not 0 <= low <= high <= (1 if fractions else 65535):
        raise ValueError(
            f"its values run from {low} to {high}; give whole numbers of up to 16 bits, "
            "or fractions from 0 to 1"
        )
    bits = next(bits for bits in (8, 10, 12, 14, 16) if high < 2**bits)
    pixels = np.round(pixels * 255.0) if fractions else pixels >> (bits - 8)
    return Image.fromarray((pixels[..., 0] if pixels.shape[2:] == (1,) else pixels).astype("uint8"))
