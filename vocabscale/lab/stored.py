"""The results of the notebook `reduced_size`, which is too slow for the others to repeat."""

from pathlib import Path

import pandas as pd

from vocabscale.files import replacing

PUBLISHED = Path(__file__).with_name("reduced_size.csv")


def store(results: pd.DataFrame, path: str) -> None:
    figures = results.drop(columns=["task", "scorer", "scores", "seconds"])
    with replacing(path) as temporary:
        figures.to_csv(temporary, index=False, float_format="%.4f")


def reduced(path: str | None = None) -> pd.DataFrame:
    return pd.read_csv(path or PUBLISHED)
