"""The law beside rival formulas, each fitted to the same curves by least squares."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import expit, ndtr

from vocabscale.metrics.law import spaced

# Each gives the share that survives, from z = log(n / scale) and a shape b.
FORMS: dict[str, Callable] = {
    "The law": lambda z, b: expit(-b * z),
    "Probit": lambda z, b: ndtr(-b * z),
    "Shifted power": lambda z, b: np.exp(-b * np.logaddexp(0, z)),
    "Weibull": lambda z, b: np.exp(-np.exp(np.minimum(b * z, 5))),
}


def fitted(form: Callable, sizes: np.ndarray, share: np.ndarray) -> Callable:
    """The form with the least squares on these points, as a function of the number of names."""

    def misses(p: np.ndarray) -> np.ndarray:
        return form(np.log(sizes) - p[0], p[1]) - share

    level, shape = least_squares(misses, [np.log(sizes[-1]), 0.7], bounds=([-30, 0.01], [60, 20])).x
    return lambda n: form(np.log(n) - level, shape)


def misfits(curves: pd.DataFrame) -> pd.DataFrame:
    """A row for each curve that falls and each form, with two misses in points of survival.

    `gap` is the largest on the curve. `error` is that at its end, of a fit to its first eighth.
    """
    rows = []
    for curve in curves[curves["last"] < curves.acc_c].to_dict("records"):
        sizes = np.array(spaced(curve["names"]))
        share = np.array(curve["accuracy"][1:]) / curve["acc_c"]
        early = sizes <= max(2, sizes[-1] / 8)
        for name, form in FORMS.items():
            gap = np.abs(fitted(form, sizes, share)(sizes) - share).max()
            error = abs(fitted(form, sizes[early], share[early])(sizes[-1]) - share[-1])
            rows.append(curve | {"form": name, "gap": 100 * gap, "error": 100 * error})
    return pd.DataFrame(rows)
