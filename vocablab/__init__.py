"""What only the book needs: its data, its stored fits and their display.

The one public name is `compare`, which is imported on first use.
"""

import warnings
from importlib import import_module
from typing import Any

# The libraries' progress bars fall back to text in a kernel, which is what the pages want.
warnings.filterwarnings("ignore", "IProgress not found")


def __getattr__(name: str) -> Any:
    if name != "compare":
        raise AttributeError(f"module 'vocablab' has no attribute {name!r}")
    return import_module("vocablab.comparison").compare
