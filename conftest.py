"""Gives nbval a numeric tolerance. By itself it compares outputs as exact strings.

All text must be equal but for numbers with decimals, which may differ by TOLERANCE units of their
last digit. So a percentage, shown with one decimal, may be a point off, and a count not at all.
"""

import re

from nbval.plugin import IPyNbCell

TOLERANCE = 10
DECIMAL = re.compile(r"([-+]?\d+\.\d+)")


def close(new, old):
    # A number that gains a digit shifts the columns of a plain-text table.
    new, old = (DECIMAL.split(" ".join(text.split())) for text in (new, old))
    return new[::2] == old[::2] and all(
        abs(float(a) - float(b)) <= (TOLERANCE + 0.5) * 10 ** -len(b.partition(".")[2])
        for a, b in zip(new[1::2], old[1::2], strict=True)
    )


def texts(outputs):
    """What a cell shows, without its pictures and progress bars."""
    shown = ["".join(o["text"] for o in outputs if o.get("name") == "stdout")]
    for output in outputs:
        data = output.get("data", {})
        shown += [f"{kind}: {data[kind]}" for kind in sorted(data) if "image/" not in kind]
    # Figures print their size in pixels, which depends on the fonts.
    return [re.sub(r"<Figure size .*?>", "<Figure>", text) for text in shown]


def compare_outputs(cell, test, ref, skip_compare=None):
    new, old = texts(test), texts(ref)
    pairs = zip(new, old, strict=False)
    cell.comparison_traceback = [f"stored:\n{b}\nnow:\n{a}" for a, b in pairs if not close(a, b)]
    if len(new) != len(old):
        cell.comparison_traceback.append(f"{len(old)} outputs are stored; now there are {len(new)}")
    return not cell.comparison_traceback


IPyNbCell.compare_outputs = compare_outputs
