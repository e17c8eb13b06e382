"""The one rule by which every claim in `claims.yml` is judged. The scorecard states it in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from vocablab.showing.summary import gain, interval, samples

# From the least favourable to the most.
VERDICTS = NOT_FOUND, UNCLEAR, SMALLER, REPLICATES = "not found", "unclear", "smaller", "replicates"
LEAST_GAIN = 0.5  # points; it stands for the paper's figure where the paper gives none


@dataclass(frozen=True, kw_only=True)
class Claim:
    key: str
    text: str
    short: str = ""  # its label in the scorecard's plot
    page: str
    source: str
    metric: str
    better: Sequence[str]
    rivals: Sequence[str] = ()
    figure: float | None = None
    below: float | None = None
    within: str | None = None  # a column at each of whose values the claim must hold
    suite: str | None = None

    def verdict(self, low: float, high: float) -> str:
        """The verdict on one comparison whose interval has these ends."""
        if self.below is not None:
            return REPLICATES if high < self.below else NOT_FOUND if low > self.below else UNCLEAR
        reaches_the_papers = high >= (self.figure or LEAST_GAIN)
        if low > 0:
            return REPLICATES if reaches_the_papers else SMALLER
        return UNCLEAR if reaches_the_papers else NOT_FOUND

    def can_be_judged(self, rows: pd.DataFrame) -> bool:
        """Whether the rows have every reading of the claim and every rival."""
        return {*self.better, *self.rivals} <= set(rows.method)

    def differences(self, rows: pd.DataFrame, better: str) -> dict[str, pd.Series]:
        """For each comparison that the rows allow, its difference on each set of targets."""
        if not self.rivals:
            return {"": samples(rows, better, self.metric).dropna()}
        parts = {"": rows}
        if self.within:
            parts = {f" ({self.within}: {at})": part for at, part in rows.groupby(self.within)}
        return {
            rival + where: gain(part, better, rival, self.metric)
            for where, part in parts.items()
            for rival in self.rivals
            if rival in set(part.method)
        }

    def comparisons(self, rows: pd.DataFrame, by_dataset: bool = False) -> pd.DataFrame:
        """A line for each reading of the claim and each of its comparisons, with its verdict.

        The claim needs only one reading to hold, so an interval's lower end allows for the number
        of readings. It needs every comparison to hold, so the upper end allows for their number.
        """
        protocols = dict(list(rows.groupby("protocol"))) if "protocol" in rows else {"": rows}
        readings = [
            (p, better) for p in protocols for better in self.better if better in set(rows.method)
        ]
        lines: list[dict[str, Any]] = []
        for protocol, better in readings:
            found = self.differences(protocols[protocol], better)
            for rival, values in found.items():
                datasets = values.groupby("dataset").mean()
                values = datasets if by_dataset else values
                mean, low, _ = interval(values, 0.05 / len(readings))
                high = interval(values, 0.05 / len(found))[2]
                on_side = datasets > 0 if self.below is None else datasets < self.below
                line = {"key": self.key, "protocol": protocol, "better": better, "rival": rival}
                line |= {"mean": mean, "low": low, "high": high, "samples": len(values)}
                lines.append(line | {"verdict": self.verdict(low, high), "on_side": on_side})
        return pd.DataFrame(lines)


def deciding(comparisons: pd.DataFrame) -> pd.Series:
    """The line that decides: the least favourable comparison of the most favourable reading."""
    ranked = comparisons.assign(rank=comparisons.verdict.map(VERDICTS.index))
    worst = ranked.sort_values(["rank", "mean"]).groupby(["protocol", "better"]).head(1)
    return worst.iloc[-1]


def carried_over(claim: Claim, rows: pd.DataFrame) -> dict[str, Any]:
    """The deciding figure on each model, with a dataset as the sample, and where the claim holds.

    It holds on a model if that interval is on its side. It holds on a dataset of the first model if
    the deciding reading's mean is on its side in every comparison.
    """
    parts = rows.groupby("model", sort=False)
    compared = {model: claim.comparisons(part, by_dataset=True) for model, part in parts}
    found = {model: lines for model, lines in compared.items() if len(lines)}
    decided = {model: deciding(comparisons) for model, comparisons in found.items()}
    cells: dict[str, Any] = {}
    for model, line in decided.items():
        cells |= {model: line["mean"], f"{model} low": line.low, f"{model} high": line.high}
    lead = next(iter(found.values()))
    reading = lead[lead.better == deciding(lead).better]
    datasets = pd.concat(list(reading.on_side), axis=1).all(axis=1)
    models = sum(line.verdict in (SMALLER, REPLICATES) for line in decided.values())
    counts = f"{datasets.sum()} of {len(datasets)}", f"{models} of {len(found)}"
    return cells | {"Datasets": counts[0], "Models": counts[1]}


_LISTED = yaml.safe_load(Path(__file__).with_name("claims.yml").read_bytes())
CLAIMS = {key: Claim(key=key, **fields) for key, fields in _LISTED.items()}
