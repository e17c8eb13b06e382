"""The law's constants and a forecast for a user's classifier: as data and as a figure."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scipy.optimize import minimize_scalar

from vocabscale.errors import InputError
from vocabscale.metrics.law import Law, spaced
from vocabscale.metrics.threats import Threats
from vocabscale.photo import StrPath
from vocabscale.tensors import without_autocast
from vocabtool import blame, extrapolation
from vocabtool.assess import threats_of
from vocabtool.classifier.lexicon import Aliases
from vocabtool.classifier.model import Classifier
from vocabtool.files.writing import replacing

FURTHEST = 30  # times the open names at hand; a forecast beyond that carries a caution
FEWEST_CULPRITS = 3
GROUPS = (
    "Each group is the target in turn and counts equally, as in evaluate's acc_c and "
    "acc_universe_groups. A group that is smaller than the largest has more open names at hand."
)


@without_autocast()
def forecast(
    file: Classifier | StrPath | Sequence[Classifier | StrPath],
    size: int | None = None,
    *,
    plot: StrPath | None = None,
    seed: int = 0,
    aliases: Aliases | None = None,
    device: str | None = None,
) -> Any:
    """Fit the law, and forecast the accuracy among the targets plus `size` names like these.

    :param file: A classifier or its folder, whose margin stays as it is; or an embeddings file,
        for zero-shot. Targets are as for `evaluate`. A list of them gives a list of results.
    :param size: A number of open names, which may exceed `open_names`, the number at hand.
    :param plot: A `.pdf`, `.svg` or `.png` file, for one figure of all the curves.
    :param seed: For the draws behind the intervals.
    :param aliases: Names that count as another: a mapping, or a CSV file of `alias,name`.
    :param device: `cpu`, `cuda`, `cuda:1` ...; by default CUDA when there is one.
    :returns: `half_size`, at which the forecast is half of `acc_c`, and the `exponent` with which
        the law then fits it best; both are None if no fall shows. `curve` is the forecast, whose
        points have `size`, `accuracy`, a 90% interval from `low` to `high`, and `exact`;
        `caution` and `note`, each None or a sentence; and `costliest`, the names that take the
        most accuracy. With a size, also the keys of its point.

    >>> result = vocabscale.forecast(classifier, 1)
    >>> result["exact"], result["open_names"]
    (True, 2)
    """
    if size is not None and (not 0 <= size <= 10**12 or size % 1):
        raise InputError(f"The size must be between 0 and 10^12 whole names, not {size}.")
    if seed < 0:
        raise InputError(f"The seed must not be negative: {seed}.")
    if plot is not None and Path(plot).suffix.lower() not in (".pdf", ".svg", ".png"):
        raise InputError(f"The plot must be a .pdf, .svg or .png file, not {plot}.")
    several = isinstance(file, list | tuple)
    files: Any = file if several else [file]
    results = []
    for number, each in enumerate(files, 1):
        threats, names, grouped = threats_of(each, aliases, device)
        if not threats.size:
            raise InputError(
                f"{each} has no open names, so there is no fall to forecast. Give it a vocabulary "
                "of names without images, or groups."
            )
        title = f"classifier {number}" if isinstance(each, Classifier) else str(each)
        about = {"file": title, "note": GROUPS if grouped else None}
        results.append(about | report(threats, names, size, seed))
    if plot is not None:
        draw(results, Path(plot))
    return results if several else results[0]


def report(threats: Threats, names: Sequence[str], size: int | None, seed: int) -> dict[str, Any]:
    """The result of `forecast` for one classifier."""
    asked = [] if size is None else [int(size)]
    sizes = sorted({0, threats.size, *asked, *spaced(max([threats.size, *asked]))})
    points = extrapolation.curve(threats, sizes, seed)
    half_size, exponent = constants(threats)
    return (points[sizes.index(asked[0])] if asked else {}) | {
        "half_size": half_size,
        "exponent": exponent,
        "acc_c": points[0]["accuracy"],
        "open_names": threats.size,
        "caution": caution(threats, sizes[-1]),
        "costliest": blame.costliest(threats, names),
        "curve": points,
    }


def constants(threats: Threats) -> tuple[float | None, float | None]:
    """The size at which the forecast has halved, and the exponent that best fits it up to there.

    With too few names to forecast from, they are those of the law's fit to the exact curve.
    """
    law = Law.of(threats)
    if not math.isfinite(law.half_size):
        return None, None
    if threats.size < extrapolation.FEWEST:
        return law.half_size, law.exponent
    half_size = extrapolation.half_size(threats)
    if not math.isfinite(half_size):
        return None, None
    sizes = spaced(max(threats.size, round(half_size)))
    forecasts = extrapolation.accuracies(threats, sizes)

    def misfit(exponent: float) -> float:
        return float(((Law(law.acc_c, half_size, exponent).accuracy(sizes) - forecasts) ** 2).sum())

    return half_size, float(minimize_scalar(misfit, bounds=(0.05, 5)).x)


def caution(threats: Threats, size: int) -> str | None:
    """Why the names at hand do not support a forecast of this size; None if they do."""
    if size <= threats.size:
        return None
    if size > FURTHEST * threats.size:
        reason = f"it goes more than {FURTHEST} times beyond them"
    elif blame.culprits(threats) < FEWEST_CULPRITS:
        reason = "too few of them take an image to show how fast accuracy falls"
    else:
        return None
    return f"The {threats.size:,} open names at hand do not support this forecast: {reason}."


def draw(results: Sequence[dict[str, Any]], path: Path) -> None:
    """Plot the curves, one column wide. They are dashed where they are extrapolated."""
    from matplotlib import figure, rc_context  # slow to import

    titles = [Path(result["file"]).name.removesuffix(".npz") for result in results]
    with rc_context({"font.size": 8, "pdf.fonttype": 42, "text.parse_math": False}):
        canvas = figure.Figure(figsize=(3.5, 2.6))
        axes = canvas.subplots()
        labels = {}
        for result, title in zip(results, titles, strict=True):
            size, accuracy, low, high = (
                [point[key] for point in result["curve"][1:]]
                for key in ("size", "accuracy", "low", "high")
            )
            exact = sum(n <= result["open_names"] for n in size)
            (line,) = axes.plot(size[:exact], accuracy[:exact])
            axes.plot(size, accuracy, "--", color=line.get_color())
            axes.fill_between(size, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
            labels[line] = title if titles.count(title) == 1 else result["file"]
            if result["half_size"] is not None:
                labels[line] += f": half size {result['half_size']:,.0f}"
                if size[0] <= result["half_size"] <= size[-1]:
                    axes.plot(result["half_size"], result["acc_c"] / 2, "o", color=line.get_color())
        axes.set(xscale="log", xlabel="Open names", ylabel="Accuracy (%)", ylim=(0, 100))
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.xaxis.set_minor_formatter("")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(labels, labels.values(), loc=(0, 1.02), frameon=False, fontsize=7)
        with replacing(path) as temporary:
            canvas.savefig(temporary, dpi=300, bbox_inches="tight")
