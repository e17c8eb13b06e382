"""Each command's result as text for a terminal."""

from collections.abc import Sequence
from typing import Any

FIGURES = {
    "acc_c": "Acc-C, among the target names",
    "acc_e": "Acc-E, extensibility",
    "acc_s": "Acc-S, stability (Ren et al.)",
    "acc_s_eq3": "Acc-S, with the closed step (Eq. 3)",
    "acc_universe": "Among all names",
}


def _table(rows: Sequence[Sequence[str]]) -> str:
    # A name is shown, never obeyed: a terminal's control characters are escaped.
    cells = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _costs(title: str, costs: list[dict[str, Any]]) -> str:
    if not costs:
        return f"\n\n{title}: none."
    rows = [(c["name"], f"{c['points']:6.1f}", ", ".join(c["takes_from"])) for c in costs]
    return f"\n\n{title}:\n" + _table([("name", "points", "taken from"), *rows])


def evaluate(result: dict[str, float]) -> str:
    return _table([(FIGURES[key], f"{value:5.1f}%") for key, value in result.items()])


def forecast(result: dict[str, Any]) -> str:
    kind = "exact, over draws from" if result["exact"] else "extrapolated from"
    return (
        f"Accuracy {result['accuracy']:.1f}% (90% interval {result['low']:.1f} to "
        f"{result['high']:.1f}), {kind} the {result['open_names']:,} open names at hand."
    ) + _costs("Names that cost the most", result["costliest"])


def predict(results: list[dict[str, Any]]) -> str:
    rows = [
        ("" if place else result["image"], entry["name"], f"{entry['probability']:.3f}")
        for result in results
        for place, entry in enumerate(result.get("top", [result]))
    ]
    return _table([("image", "name", "probability"), *rows])


def tune(result: dict[str, Any]) -> str:
    text = f"Saved in {result['saved']}."
    if result["max_drop"] is not None:
        text += f" Its margin limits the expected drop to {result['max_drop']:g} points."
    if "images" not in result:
        return f"{text}\nEach class has one image, so none could be held out to measure accuracy."
    rows = [
        (FIGURES[key], f"{result['zero_shot'][key]:8.1f}%", f"{result['tuned'][key]:5.1f}%")
        for key in ("acc_c", "acc_universe")
    ]
    return (
        f"{text}\n\n"
        + _table([(f"On {result['images']} held-out images", "zero-shot", " tuned"), *rows])
        + _costs("Most dangerous names, zero-shot", result["dangerous_zero_shot"])
        + _costs("Most dangerous names, after tuning", result["dangerous"])
    )
