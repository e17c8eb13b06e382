"""How the user is told of things: the log, the error for bad input, and one common refusal."""

import logging
import os

log = logging.getLogger("vocabscale")  # all three packages tell the user through this one


class InputError(ValueError):
    """Something the user gave cannot be used. The message names it and the cause."""


def refuse_torch_data(given: object) -> None:
    """Say what to give in place of torch's own containers of data, which are not read."""
    if any(kind.__module__.startswith("torch.utils.data") for kind in type(given).__mro__):
        raise InputError(
            f"A {type(given).__name__} cannot be read, since its transforms may not be the "
            "backbone's. Give the photos themselves, as paths or PIL images; an ImageFolder has "
            "its folder in `root`. Features and labels go to `Problem.from_embeddings` as tensors."
        )
    if isinstance(given, str | os.PathLike) and os.fspath(given).lower().endswith((".pt", ".pth")):
        raise InputError(
            f"{given} is a pickle, which is never opened. Load it with `torch.load` and give the "
            "tensors, or write an embeddings file: "
            "`numpy.savez('FILE.npz', image=..., label=..., text=..., names=...)`."
        )
