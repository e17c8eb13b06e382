"""The law's fit and the forecast, against enumeration and against curves that are known."""

import json
import math
from itertools import combinations

import numpy as np
import pytest
import torch
import torch.nn.functional as F

import vocabscale
from vocabscale.metrics.law import Law, spaced
from vocabscale.metrics.threats import Threats
from vocabtool.blame import costliest, takes
from vocabtool.extrapolation import curve
from vocabtool.files.embeddings import Embeddings
from vocabtool.forecasting import caution, report
from vocabtool.tables import forecast as as_text


def threats_of(scores, label, targets):
    return Threats.of(scores, label, (torch.arange(scores.shape[1]) >= targets).long())


def columns(points):
    return np.array([[point[key] for point in points] for key in ("low", "accuracy", "high")])


def gaussians(dimensions, noise, names, seed):
    """The scores of 1,000 images of the first 50 names."""
    generator, label = torch.Generator().manual_seed(seed), torch.arange(1000) % 50
    text = F.normalize(torch.randn(50 + names, dimensions, generator=generator))
    image = text[label] + noise * torch.randn(1000, dimensions, generator=generator)
    return image @ text.T, label


def write(path, names=60, group=None, seed=0):
    rng = np.random.default_rng(seed)
    text, label = rng.normal(size=(names, 8)), np.arange(200) % 40 // 2 * 2 % 36
    image = text[label] + 0.6 * rng.normal(size=(200, 8))
    Embeddings(image, label, text, list(map(str, range(names))), group).save(path)
    return (image @ (text.T / np.linalg.norm(text, axis=1))).argmax(1) == label, label


@pytest.mark.parametrize("seed", range(3))
def test_the_curve_is_the_mean_over_every_draw_of_the_names_at_hand(seed):
    label = torch.arange(30) % 3
    scores = torch.tensor(np.random.default_rng(seed).normal(size=(30, 9))) + torch.eye(9)[label]
    threats = threats_of(scores, label, 3)
    for size, point in enumerate(curve(threats, range(7))):
        draws = [
            100 * (scores[:, [0, 1, 2, *some]].argmax(1) == label).double().mean()
            for some in combinations(range(3, 9), size)
        ]
        assert point["exact"] and point["accuracy"] == pytest.approx(np.mean(draws))
    costs = costliest(threats, "abcdefghi", count=9)
    drop = threats.exact(0) - threats.exact(6)
    assert sum(cost["points"] for cost in costs) == pytest.approx(drop)
    assert all(cost["name"] in "defghi" and set(cost["takes_from"]) <= set("abc") for cost in costs)
    with pytest.raises(vocabscale.InputError, match="takes 8 of them, and there are 6"):
        curve(threats, [7])


def test_the_takers_do_not_depend_on_the_chunks():
    scores, label = gaussians(8, 0.2, 100, seed=0)
    true, group = scores.gather(1, label[:, None])[:, 0], (torch.arange(150) >= 50).long()
    threats = Threats.of_chunks(scores.split(17, 1), true, label, group)
    right = scores[:, :50].argmax(1) == label
    for name in range(50, 150):
        assert torch.equal(takes(threats, name), right & (scores[:, name] >= true))


@pytest.mark.parametrize(("half_size", "exponent"), [(30, 0.5), (4000, 0.8), (10**5, 1.0)])
def test_the_fit_recovers_the_constants_of_a_curve_that_follows_the_law(half_size, exponent):
    sizes = np.array(spaced(20_000))
    law = Law.of_curve(80, sizes, 80 / (1 + (sizes / half_size) ** exponent))
    assert (law.half_size, law.exponent) == pytest.approx((half_size, exponent), rel=1e-3)
    assert law.accuracy(0) == 80 and law.accuracy(half_size) == pytest.approx(40, abs=0.01)


def test_exponential_chances_of_being_beaten_give_an_exponent_of_one():
    # The mean of exp(-n p) over exponential p with the mean 1 / 200 is 1 / (1 + n / 200).
    rng = np.random.default_rng(0)
    logits = np.column_stack([1 - rng.exponential(1 / 200, 3000), rng.random((3000, 2000))])
    law = vocabscale.fit_law(logits, np.zeros(3000, int), 1)
    assert (law.half_size, law.exponent) == pytest.approx((200, 1), rel=0.06)


def test_the_fit_leaves_out_images_of_open_names_and_refuses_bad_input():
    scores, label = gaussians(16, 0.15, 200, seed=0)
    own = label < 20
    assert vocabscale.fit_law(scores, label, 20) == vocabscale.fit_law(scores[own], label[own], 20)
    whole = (1000 * scores).long()
    assert vocabscale.fit_law(whole, label, 50) == vocabscale.fit_law(whole.float(), label, 50)
    for arguments, cause in [
        ((scores, label[1:], 50), "images = 1000"),
        ((scores, label - 1, 50), "0 to 249"),
        ((scores, label, 249), "two open names"),
    ]:
        with pytest.raises(vocabscale.InputError, match=cause):
            vocabscale.fit_law(*arguments)


@pytest.mark.parametrize("names", [60, 2000])
def test_the_printed_half_size_is_where_the_forecast_is_half(names):
    threats = threats_of(*gaussians(32, 0.18, names, seed=0), 50)
    result = report(threats, list(map(str, range(50 + names))), None, 0)
    (point,) = curve(threats, [round(result["half_size"])])
    assert point["accuracy"] == pytest.approx(threats.exact(0) / 2, abs=0.1)


@pytest.mark.parametrize(("dimensions", "noise"), [(6, 0.08), (16, 0.15), (128, 0.22)])
def test_a_tenth_of_the_names_forecasts_all_and_covers_new_images(dimensions, noise):
    errors, covered = [], []
    for seed in range(10):
        scores, label = gaussians(dimensions, noise, 10_000, seed)
        same, new = 100 * (scores.argmax(1) == label).double().view(2, 500).mean(1)
        threats = threats_of(scores[:500, :1050], label[:500], 50)
        (point,) = curve(threats, [10_000])
        assert same < threats.exact(1000) - 8  # there is a fall to forecast
        errors.append(abs(point["accuracy"] - same))
        covered.append(point["low"] < new < point["high"])
    assert np.mean(errors) < 5 and sum(covered) >= 8


@pytest.mark.parametrize("seed", range(20))
def test_forecasts_continue_the_curve_and_never_rise(seed):
    rng = np.random.default_rng(seed)
    images, names = rng.choice([1, 2, 40]), rng.choice([12, 300])
    label = torch.tensor(rng.integers(4, size=images))
    scores = torch.tensor(rng.integers(5, size=(images, names)), dtype=torch.float32)  # with ties
    scores += rng.choice([-9, 2, 4, 50]) * torch.eye(names)[label]
    threats = threats_of(scores, label, 4)
    sizes = [threats.size, threats.size + 1, 10**3, 10**6, 10**12]
    low, accuracy, high = found = columns(curve(threats, sizes))
    assert (np.diff(accuracy) <= 1e-9).all() and accuracy[1] >= 0.85 * accuracy[0]
    assert ((low >= 0) & (low <= accuracy) & (accuracy <= high) & (high <= 100)).all()
    assert (low < high).all()
    moved = threats_of(8 * scores.flip(0) - 3, label.flip(0), 4)
    assert columns(curve(moved, sizes)) == pytest.approx(found)
    json.dumps(report(threats, list(map(str, range(names))), 1000, 0), allow_nan=False)


def test_a_caution_says_why_the_names_do_not_support_a_forecast():
    scores, label = gaussians(32, 0.18, 2000, seed=0)
    threats = threats_of(scores, label, 50)
    assert caution(threats, 2000) is None and caution(threats, 6000) is None
    assert "more than 30 times" in caution(threats, 10**6)
    scores += 9 * F.one_hot(label, 2050)
    unbeaten = report(threats_of(scores, label, 50), [], 6000, 0) | {"note": None}
    assert "too few of them take an image" in unbeaten["caution"]
    assert unbeaten["half_size"] is None and "no fall" in as_text(unbeaten)
    assert unbeaten["low"] < 99.5 < unbeaten["accuracy"] < 100
    law = vocabscale.fit_law(scores, label, 50)
    assert law.half_size == math.inf and law.accuracy(10**6) == pytest.approx(100)


@pytest.mark.parametrize("groups", [[10, 10, 10, 10], [5, 10, 25]])
def test_with_groups_the_forecast_counts_each_group_equally(tmp_path, groups):
    group, file = np.repeat(range(len(groups)), groups), tmp_path / "e.npz"
    right, label = write(file, 40, group)
    by_group = 100 * np.mean([right[group[label] == g].mean() for g in range(len(groups))])
    figures = vocabscale.evaluate(file)
    assert vocabscale.forecast(file, 0)["accuracy"] == pytest.approx(figures["acc_c"])
    assert figures["acc_universe"] == pytest.approx(100 * right.mean())
    # Beside its own names, the largest group has the fewest open ones, and the smallest the most.
    first = vocabscale.forecast(file, 40 - max(groups))["accuracy"]
    last = vocabscale.forecast(file, 40 - min(groups))["accuracy"]
    assert first + 1e-9 >= by_group >= last - 1e-9
    assert figures["acc_universe_groups"] == pytest.approx(by_group)
    if len(set(groups)) == 1:
        assert first == pytest.approx(by_group)
    far = vocabscale.forecast(file, 10_000)
    assert "counts equally" in far["note"] and "30 times" in far["caution"]
    assert "do not support" in as_text(far)


@pytest.mark.parametrize(
    ("suffix", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("PNG", b"\x89PNG")]
)
def test_several_files_give_one_figure_and_a_result_each(tmp_path, suffix, start):
    files, plot = [tmp_path / "_$a^$.npz", tmp_path / "b.npz"], tmp_path / f"law.{suffix}"
    for seed, file in enumerate(files):
        write(file, seed=seed)
    results = vocabscale.forecast(files, 500, plot=plot)
    assert results == [vocabscale.forecast(file, 500) for file in files]
    assert plot.read_bytes().startswith(start)
    if suffix == "svg":
        assert f"_$a^$: half size {results[0]['half_size']:,.0f}" in plot.read_text()


def test_without_a_size_the_curve_ends_at_the_names_at_hand(tmp_path):
    right, _ = write(tmp_path / "e.npz")
    result = vocabscale.forecast(tmp_path / "e.npz")
    assert "accuracy" not in result and result["curve"][-1]["size"] == result["open_names"] == 42
    assert result["curve"][-1]["accuracy"] == pytest.approx(100 * right.mean())
    for options, cause in [({"size": -1}, "between 0"), ({"plot": "a.docx"}, ".pdf, .svg or")]:
        with pytest.raises(vocabscale.InputError, match=cause):
            vocabscale.forecast(tmp_path / "e.npz", **options)
