"""Where the work runs, and at what precision."""

import os

import torch

from vocabscale.errors import InputError


def choose_device(device: str | torch.device | None = None) -> torch.device:
    """The device asked for; otherwise CUDA when there is one."""
    try:
        chosen = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=chosen)
    except (RuntimeError, AssertionError, TypeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"Cannot use the device {device!r}: {cause}") from error
    return chosen


def host(device: torch.device) -> torch.device:
    """Where all but the towers run. The metrics need float64, which Apple's MPS lacks."""
    return torch.device("cpu") if device.type == "mps" else device


def choose_precision(device: torch.device) -> str:
    """$VOCABSCALE_PRECISION; otherwise bf16 on a GPU that has it in hardware, and fp32."""
    native = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    precision = os.environ.get("VOCABSCALE_PRECISION") or ("bf16" if native else "fp32")
    if precision not in ("fp32", "bf16"):
        raise InputError(f"VOCABSCALE_PRECISION is {precision!r}; use fp32 or bf16.")
    return precision


def autocast(device: torch.device, precision: str) -> torch.autocast:
    """The precision inside a tower. Unlike float16's, bfloat16's gradients do not underflow."""
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16")
