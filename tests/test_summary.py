"""Summaries and verdicts, on cases whose answers are known."""

import itertools

import pandas as pd
import pytest
import torch
from scipy import stats

from vocablab.fitting.measure import adversaries, lost_to
from vocablab.showing.summary import frontiers, gain, with_adversaries
from vocablab.showing.verdicts import FAILS, HOLDS, SMALLER, TINY, UNTOLD, beats, claim, interval, wins
from vocabscale.metrics.frontier import SHARES, at_shares, frontier
from vocabscale.metrics.openness import accuracy

ROW = {"model": "m", "dataset": "d", "target": "t", "seed": 0}


def test_a_gain_is_paired_and_seeds_are_one_sample():
    rows = [("a", "x", 10), ("a", "x", 20), ("b", "x", 50), ("b", "y", 40), ("a", "y", 18)]
    results = pd.DataFrame([*rows, ("c", "x", 99)], columns=["target", "method", "acc_s"])
    assert gain(results.assign(model="m", dataset="d"), "x", "y", "acc_s").tolist() == [-3, 10]


def test_frontiers_are_averaged_at_equal_shares_of_the_closed_accuracy():
    def row(target_leads, open_leads):
        leads = torch.tensor([*target_leads, *open_leads])
        label = torch.tensor([0] * len(target_leads) + [1] * len(open_leads))
        curve = at_shares(frontier(torch.stack([leads, 0 * leads], 1), label, 1))
        return ROW | {
            "acc_c": 100,
            "method": "x",
            "frontier": {k: v.tolist() for k, v in curve.items()},
        }

    results = pd.DataFrame([row([1.0, 4], [0.0, 2, 3, 5]), row([1.0, 2], [-1.0, 0])])
    mean = frontiers(results).set_index(pd.Index(SHARES))[["acc_universe", "acc_open", "capture"]]
    assert mean.loc[1.0].tolist() == [100, (25 + 100) / 2, 75 / 2]
    assert mean.loc[0.5].tolist() == [50, (75 + 100) / 2, 25 / 2]


@pytest.mark.parametrize("seed", range(3))
def test_adversarial_accuracy_equals_classifying_among_those_names(seed):
    generator, label, rows, tests = (
        torch.Generator().manual_seed(seed),
        torch.arange(30) % 3,
        [],
        {},
    )
    for method in ("SVFT", "Other"):
        shots, tests[method] = (
            torch.randn(2, 30, 20, generator=generator) + 2 * torch.eye(20)[label]
        )
        row = {"method": method, "images": 30, "acc_c": accuracy(tests[method][:, :3], label)}
        row |= {
            "adversaries": adversaries(shots, label, 3),
            "lost_to": lost_to(tests[method], label, 3),
        }
        rows.append(ROW | row)
    other = with_adversaries(pd.DataFrame(rows)).iloc[1]
    for found, against in [(other.adversarial, rows[0]), (other.adversarial_own, rows[1])]:
        names = [0, 1, 2, *against["adversaries"]]
        assert found == pytest.approx(accuracy(tests["Other"][:, names], label))
        assert accuracy(tests["Other"], label) <= found < other.acc_c


def test_the_adversaries_are_the_names_that_take_each_classes_shots():
    scores = torch.tensor([[1.0, 0, 0, 5, 0], [0, 1, 0, 0, 5]])
    assert adversaries(scores, torch.tensor([0, 1]), 2) == [3, 4]


@pytest.mark.parametrize(
    ("values", "limit", "verdict"),
    [
        ([4, 5, 6], {}, HOLDS),
        ([0.1, 0.15, 0.2], {}, TINY),
        ([-1, -1.1, -1.2], {}, FAILS),
        ([4, 5, 6], {"reported": 9}, SMALLER),
        ([4, 5, 6], {"reported": 7}, HOLDS),
        ([-1, -1.1, -1.2], {"reported": 9}, FAILS),
        ({"a": [2.1, 3.1, 4.1], "b": [9, 9.1, 9.2]}, {}, HOLDS),  # no correction is needed to hold
        ({"a": [-1.1, -2.1, -3.1], "b": [9, 9.1, 9.2]}, {}, UNTOLD),  # but one is, to fail
        ([0.3, 0.5, 0.7], {}, UNTOLD),
        ([-3, 5, 9], {}, UNTOLD),
        ([50], {}, UNTOLD),
        ([1, 1.1, 1.2], {"below": 2}, HOLDS),
        ([1, 2, 2.5], {"below": 2}, UNTOLD),
        (0, {"below": 1}, HOLDS),
        (1, {"below": 1}, FAILS),
        ({"a": [4, 5, 6], "b": [9, 9.1, 9.2]}, {}, HOLDS),
        ({"a": [4, 5, 6], "b": [-3, 15, 29]}, {}, UNTOLD),
        ({"a": [-9, -1, 5], "b": [-1, -1.1, -1.2]}, {}, FAILS),
    ],
)
def test_the_rule_for_verdicts(values, limit, verdict):
    assert claim("key", "text", "quoted", values, **limit).verdict == verdict


def test_the_interval_is_scipys():
    values = [1, 4, 2, 8]
    low, high = stats.ttest_1samp(values, 0).confidence_interval(1 - 0.05 / 3)
    assert interval(values, 1 - 0.05 / 3) == pytest.approx(((low + high) / 2, (high - low) / 2))


def table(leads):
    """Method x leads y by so much on each dataset, in two sets and on two models."""
    rows = [
        (model, dataset, target, method, 90 + (lead + target / 10) * (method == "x"))
        for model, target, method in itertools.product("mn", (0, 1), "xy")
        for dataset, lead in zip("abc", leads, strict=True)
    ]
    return pd.DataFrame(rows, columns=["model", "dataset", "target", "method", "acc_s"])


def test_models_do_not_count_as_samples_and_signs_and_ceilings_are_said():
    judged = beats("key", "text", "quoted", table([5, 6, -1]), "x", "y", "acc_s", reported=20)
    assert "=\u00a06)" in judged.ours and judged.ours.endswith("2/3 datasets, 2/2 models")
    assert judged.verdict == SMALLER and "90.0%" in judged.remark


@pytest.mark.parametrize(
    ("leads", "reported", "verdict"),
    [([1, 1, -9], (4, 6), HOLDS), ([1, 1, -1], (3, 3), SMALLER), ([9, -1, -1], (2, 3), FAILS)],
)
def test_wins_are_counted_by_dataset(leads, reported, verdict):
    assert wins("key", "text", "", table(leads), "x", ["y"], "acc_s", reported).verdict == verdict
