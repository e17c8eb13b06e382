"""Each command's result as text for a terminal."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

LEAST_COST = 0.05  # points; a name that costs less would be listed at 0.0
FIGURES = {
    "acc_c": "Acc-C, among the target names",
    "acc_e": "Acc-E, extensibility",
    "acc_s": "Acc-S, stability (Ren et al.)",
    "acc_s_eq3": "Acc-S, with the closed step (Eq. 3)",
    "acc_universe": "Among all names",
    "acc_universe_groups": "Among all names, groups counted equally",
}
CAPTURE = "Capture is the share of other classes' images that get one of your classes' names."
NO_CAPTURE = (
    "It was not measured, since there is no photo of another class. To measure it, put some in a "
    "folder for each class, and run `vocabscale evaluate DIR FOLDER`."
)

Result = dict[str, Any]


def _table(rows: Sequence[Sequence[str]]) -> str:
    # A name is shown, never obeyed: a terminal's control characters are escaped.
    cells = [[cell if cell.isprintable() else repr(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def _section(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return f"\n\n{title}:\n{_table([header, *rows])}" if rows else f"\n\n{title}: none."


def costs(title: str, costliest: list[Result]) -> str:
    shown = [cost for cost in costliest if cost["points"] >= LEAST_COST]
    rows = [(c["name"], f"{c['points']:6.1f}", ", ".join(c["takes_from"])) for c in shown]
    if costliest and not shown:
        return f"\n\n{title}: each costs under {LEAST_COST} points."
    return _section(title, ("name", "points", "taken from"), rows)


def _percent(value: float | None) -> str:
    return "   n/a" if value is None else f"{value:5.1f}%"


def with_interval(figures: Result, key: str) -> str:
    """A figure and its 90% interval, as `95.0% (83.1 to 99.1)`."""
    if figures[key] is None:
        return "not measured"
    low, high = figures["intervals"][key]
    return f"{figures[key]:.1f}% ({low:.1f} to {high:.1f})"


def not_covered(result: Result) -> str:
    """A sentence on the classes of which no image was measured, if there are any."""
    names = result["uncovered"]
    if not names:
        return ""
    shown = ", ".join(map(repr, names[:10]))
    more = f" and {len(names) - 10:,} more" if names[10:] else ""
    return f"These figures do not cover {shown}{more}: no image of them could be measured."


def _paragraphs(*texts: str | None) -> str:
    return "\n\n".join(fill(text, break_on_hyphens=False) for text in texts if text)


def _figures(result: Result, columns: dict[str, Result]) -> str:
    """A table with a column for each set of figures, and what it leaves out."""

    def row(title: str, key: str) -> list[str]:
        return [title, *(with_interval(figures, key) for figures in columns.values())]

    rows = [
        [f"Your classes: {result['images']:,} held-out images", *columns],
        row("  Acc-C, among their own names", "acc_c"),
        row(f"  Among all {result['names']:,} names", "acc_universe"),
        [f"Other classes: {result['open_images']:,} images", *[""] * len(columns)],
        row(f"  Among all {result['names']:,} names", "acc_open"),
        row("  Capture", "capture"),
    ]
    capture = CAPTURE if result["open_images"] else f"{CAPTURE} {NO_CAPTURE}"
    notes = _paragraphs(f"In brackets are 90% intervals. {not_covered(result)}", capture)
    return f"{_table(rows)}\n\n{notes}"


def evaluate(result: Result) -> str:
    if "classes" not in result:
        return _table([(FIGURES[key], _percent(value)) for key, value in result.items()])
    classes = []
    for c in result["classes"]:
        accuracies = [with_interval(c, "acc_c"), with_interval(c, "acc_universe")]
        classes.append([c["name"], str(c["images"]), *accuracies, _percent(c["precision"])])
    confusions = [
        (c["name"], c["taken_for"], f"{c['images']} of {c['of']}", c["kind"])
        for c in result["confusions"]
    ]
    return (
        _figures(result, {"": result})
        + _section("Your classes", ("class", "images", "Acc-C", "all names", "precision"), classes)
        + _section("Worst confusions", ("images of", "taken for", "images", "kind"), confusions)
        + ("\nPhotograph both names of a pair next, and `update`." if confusions else "")
        + costs("Open names that take your classes' images", result["costliest"])
    )


def forecast(result: Result | list[Result]) -> str:
    if isinstance(result, list):
        return "\n\n".join(f"{each['file']!r}\n{forecast(each)}" for each in result)
    at_hand = result["open_names"]
    half = result["half_size"]
    start = result["curve"][0]
    law = (
        f"Among the targets alone, accuracy is {start['accuracy']:.1f}% (90% interval "
        f"{start['low']:.1f} to {start['high']:.1f}). "
    )
    if half is None:
        law += f"The {at_hand:,} open names at hand show no fall to fit the law to."
    else:
        beyond = ", beyond those at hand" if half > at_hand else ""
        law += f"Half of that is left at {half:,.0f} open names (the half size{beyond}). "
        law += f"The exponent that fits the curve best is {result['exponent']:.2f}."
    point = result if "size" in result else result["curve"][-1]
    answer = (
        f"With {point['size']:,} open names: accuracy {point['accuracy']:.1f}% (90% interval "
        f"{point['low']:.1f} to {point['high']:.1f} on as many new images), "
        f"{'exact over draws' if point['exact'] else 'extrapolated'} from the {at_hand:,} at hand."
    )
    text = _paragraphs(law, answer, result["caution"], result["note"])
    return text + costs("Names that cost the most", result["costliest"])


def predict(results: list[Result]) -> str:
    rows: list[Sequence[str]] = [("image", "name", "probability", "target")]
    for result in results:
        if result["name"] is None:
            reason = "(cannot be read)" if "error" in result else "(none of these)"
            rows.append((result["image"], reason, "", "no"))
            continue
        for place, entry in enumerate(result.get("top", [result])):
            cells = entry["name"], f"{entry['probability']:.3f}", "yes" if entry["target"] else "no"
            rows.append(("" if place else result["image"], *cells))
    return _table(rows)


def _aim(result: Result) -> str:
    if result["share"] is not None:
        return f"Its margin is set for traffic that is {result['share']:g}% your classes (--share)."
    if result["max_drop"] is None:
        return "It has no margin, so nothing bounds what the open names cost."
    cost = f"the open names cost your classes at most {result['max_drop']:g} points on new photos"
    if result["confidence"] is None:
        risk = "This one classifier may lose more (see --confidence)."
        return f"On average over draws of the training photos, {cost}. {risk}"
    return f"With probability {result['confidence']:g} over draws of the training photos, {cost}."


def tune(result: Result) -> str:
    text = f"Method: {result['method']}. "
    text += f"Saved in {result['saved']}.\n" if result["saved"] else "Nothing was saved.\n"
    text += fill(_aim(result), break_on_hyphens=False)
    if result.get("step") == "not searched":
        text += "\nIts step size was not searched for this model, so another (--lr) may do better."
    if "images" not in result:
        return f"{text}\nNo class has two distinct images, so none could be held out to measure it."
    text += "\n\n" + _figures(result, {"zero-shot": result["zero_shot"], "tuned": result["tuned"]})
    if "methods" in result:
        columns = {"acc_c": "Acc-C", "acc_universe": "all names"}
        if result["open_images"]:
            columns |= {"acc_open": "other classes", "capture": "capture"}
        rows = [
            [name, *(with_interval(figures, key) for key in columns)]
            for name, figures in result["methods"].items()
        ]
        text += _section("The same figures for each method", ["method", *columns.values()], rows)
    if result["misfiled"]:
        rows = [
            ["(saved earlier)" if p["image"] is None else str(p["image"]), p["name"]]
            for p in result["misfiled"]
        ]
        text += _section("Misfiled? These did not set the margin", ("image", "filed as"), rows)
    title = "Most dangerous names for your classes' images"
    text += costs(f"{title}, zero-shot", result["dangerous_zero_shot"])
    text += costs(f"{title}, after tuning", result["dangerous"])
    if result["dangerous_zero_shot"] and not result["open_images"]:
        text += "\n\n" + fill(
            "A name that took your images under zero-shot may now lose its own to your classes, "
            "which your photos cannot show. Photograph it, and `evaluate` or `update`."
        )
    return text


update = tune


def check(result: Result) -> str:
    losers = [c for c in result["classes"] if c["after"] < c["before"]]
    losers.sort(key=lambda c: c["after"] - c["before"])
    rows = []
    for c in losers:
        accuracies = [with_interval(c, "before"), with_interval(c, "after")]
        rows.append([c["name"], *accuracies, ", ".join(c["taken_by"][:3])])
    summary = (
        f"With {result['new_names']:,} more names, accuracy on {result['images']} held-out images "
        f"of your classes goes from {with_interval(result, 'before')} to "
        f"{with_interval(result, 'after')}, with 90% intervals in brackets. That is "
        f"{result['drop']:.1f} points, and with 90% confidence at most {result['drop_high']:.1f}. "
    )
    summary += result["unseen"] or f"The open classes lose {result['open_drop']:.1f} points."
    reasons = [f"Not passed: {reason}" for reason in result["reasons"]]
    return (
        _paragraphs(summary, not_covered(result), *reasons)
        + _section("Classes that lose images", ("class", "before", "after", "taken by"), rows)
        + costs("New names that cost your classes the most", result["costliest"])
        + _section("Near-duplicates", ("open name", "new name"), result["near_duplicates"][:10])
    )


def audit(result: Result) -> str:
    summary = (
        f"Of {result['images']} images of your classes, {with_interval(result, 'acc_c')} are right "
        f"among the classes, and {with_interval(result, 'acc_universe')} among all names. In "
        "brackets are 90% intervals."
    )
    return (
        _paragraphs(summary, not_covered(result))
        + costs("Names that take images", result["costliest"])
        + _section("Likely synonyms", ("class", "name"), result["synonyms"])
    )


def names(rows: list[Result]) -> str:
    return _table([list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)])
