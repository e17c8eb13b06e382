"""Summaries and verdicts, on cases whose answers are known."""

import pandas as pd
import pytest
import torch
from scipy import stats

from vocablab.fitting.measure import SHARES, adversaries, at_shares, lost_to
from vocablab.parameters import read
from vocablab.showing import Page
from vocablab.showing.summary import frontiers, gain, interval, with_adversaries
from vocablab.showing.verdicts import CLAIMS, Claim, carried_over, deciding
from vocabscale.metrics.frontier import frontier
from vocabscale.metrics.openness import accuracy

ROW = {"model": "m", "dataset": "d", "target": "t", "seed": 0, "recipe": ""}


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


def claim(better="x", rivals="y", **more):
    about = dict.fromkeys(["key", "text", "page", "source"], "")
    return Claim(**about, metric="acc_s", better=list(better), rivals=list(rivals), **more)


def fits(**figures):
    """Each method's figure in each of some sets of targets."""
    rows = [(m, t, x) for m, values in figures.items() for t, x in enumerate(values)]
    return pd.DataFrame(rows, columns=["method", "target", "acc_s"]).assign(dataset="d", model="m")


@pytest.mark.parametrize(
    ("gains", "figure", "verdict"),
    [
        ([4, 5, 6], None, "replicates"),
        ([4, 5, 6], 7, "replicates"),
        ([4, 5, 6], 9, "smaller"),
        ([0.1, 0.15, 0.2], None, "smaller"),
        ([-1, 0.5, 1], 9, "not found"),  # no gain is shown, so it is not called smaller
        ([-1, -1.1, -1.2], 9, "not found"),
        ([0, 0, 0], None, "not found"),  # a tie is not a win
        ([-3, 5, 9], 9, "unclear"),
        ([50], None, "unclear"),
    ],
)
def test_the_rule_for_a_gain(gains, figure, verdict):
    rows = fits(x=gains, y=[0] * len(gains))
    assert deciding(claim(figure=figure).comparisons(rows)).verdict == verdict


@pytest.mark.parametrize(
    ("values", "verdict"),
    [([1, 1.1, 1.2], "replicates"), ([1, 2, 2.5], "unclear"), ([3, 3.1, 3.2], "not found")],
)
def test_the_rule_for_a_bound(values, verdict):
    assert deciding(claim(rivals="", below=2).comparisons(fits(x=values))).verdict == verdict


def test_the_worst_rival_of_the_best_reading_decides_and_both_widen_the_interval():
    rows = fits(a=[5, 6, 7], b=[20, 21.5, 22], y=[0, 0, 0], z=[10, 10, 10], w=[1, 1, 1])
    line = deciding(claim("ab", "yzw").comparisons(rows))
    assert (line.better, line.rival, line.verdict) == ("b", "z", "replicates")
    test = stats.ttest_1samp([10, 11.5, 12], 0)
    ends = test.confidence_interval(1 - 0.05 / 2).low, test.confidence_interval(1 - 0.05 / 3).high
    assert (line.low, line.high) == pytest.approx(ends)
    assert interval([1, 4, 2, 8])[1:] == pytest.approx(
        stats.ttest_1samp([1, 4, 2, 8], 0).confidence_interval()
    )


def test_a_dataset_is_the_sample_of_a_carry_over_and_a_tie_is_no_win():
    leads = {"m": [9, 9, 0], "n": [5, 6, 7]}
    rows = pd.concat(
        fits(x=[lead] * 20, y=[0] * 20).assign(model=model, dataset=dataset)
        for model in leads
        for dataset, lead in zip("abc", leads[model], strict=True)
    )
    found = carried_over(claim(), rows)
    assert (found["Datasets"], found["Models"], found["m"]) == ("2 of 3", "1 of 2", 6)
    assert found["m low"] < 0 < found["n low"]


def test_there_are_at_most_30_claims_and_each_is_a_sentence():
    assert len(CLAIMS) <= 30
    assert all(claim.text[0].isupper() and claim.text.endswith(".") for claim in CLAIMS.values())


def test_a_remark_whose_condition_is_false_fails_the_published_page_alone():
    with pytest.raises(AssertionError, match=r"\[2\].*It wins"):
        Page(read({}), "x").remark("It wins.", lambda: [True, False])
    Page(read({"shots": 2}), "x").remark("It wins.", lambda: pytest.fail("a variation has none"))
