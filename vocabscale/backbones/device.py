"""Where the work runs, and at what precision."""

import torch

from vocabscale.files import InputError


def choose_device(device: str | torch.device | None = None) -> torch.device:
    """The device asked for; otherwise CUDA when there is one."""
    try:
        chosen = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, dtype=torch.float64, device=chosen)  # the metrics and the selector need it
    except (RuntimeError, AssertionError, TypeError) as error:
        raise InputError(f"Cannot use the device {device!r}: {error}") from error
    return chosen


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 inside a tower on CUDA. Unlike float16, its gradients do not underflow."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
