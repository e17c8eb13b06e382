from dataclasses import replace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from scipy.optimize import minimize
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from vocablab.rivals.gaussian import gaussian
from vocablab.rivals.tip_adapter import tip_adapter
from vocabscale.methods.zero_shot import zero_shot
from vocabtool.gated.gated import gated, name_bias
from vocabtool.gated.likeness import likeness
from vocabtool.gated.margin import with_margin
from vocabtool.gated.probabilities import mixing_weights


@pytest.fixture
def world(problem):
    """Makes a problem whose names only hint at their classes, and 30 test images a name."""

    def make(counts, names=20, seed=0, noise=0.25):
        generator = torch.Generator().manual_seed(seed)
        text = F.normalize(torch.randn(names, 32, generator=generator))
        centre = text + 2 * F.normalize(torch.randn(names, 32, generator=generator)) + 0.3
        label = torch.arange(len(counts)).repeat_interleave(torch.tensor(counts))
        tests = torch.arange(names).repeat(30)
        feature, test = (
            centre[y] + noise * torch.randn(len(y), 32, generator=generator) for y in (label, tests)
        )
        fields = {"text": text, "targets": len(counts), "feature": feature, "label": label}
        words = [f"name {i}" for i in range(names)]
        return replace(problem, names=words, anchor=None, photos=(), **fields), test, tests

    return make


def test_left_out_likeness_equals_refitting_in_numpy(world):
    problem = world([4, 4, 4])[0]
    x, y = problem.image.double().numpy(), problem.label.numpy()

    def fit(x, y):
        means = np.stack([x[y == c].mean(0) for c in range(3)])
        return means, (x - means[y]).T @ (x - means[y])

    ridge, expected = np.trace(fit(x, y)[1]) / 9, []
    for i in range(12):
        means, scatter = fit(np.delete(x, i, 0), np.delete(y, i))
        rows = np.vstack([x[i], means])
        inner = rows @ np.linalg.inv(scatter + ridge * np.eye(32)) @ rows.T
        expected.append(inner[0, 1:] / np.sqrt(inner[0, 0] * inner.diagonal()[1:]))
    _, means, left_out = likeness(problem)
    noise = 4 * (float(means[0].square().sum()) - 1)
    stretch = np.sqrt(1 + noise / (4 - np.eye(3)[y]))
    np.testing.assert_allclose(left_out, np.array(expected) * stretch, atol=1e-4)


def test_a_class_with_one_shot_is_as_like_its_images_as_one_with_many(world):
    own = []
    for seed in range(20):
        problem, test, label = world([1, 16, 16], seed=seed, noise=0.5)
        whitening, means, _ = likeness(problem)
        like = F.normalize(test @ whitening) @ means.T
        own.append([like[label == c, c].mean() for c in range(2)])
    few, many = np.mean(own, 0)
    assert few == pytest.approx(many, abs=0.04)


def test_mixing_weights_agree_with_a_search_without_gradients():
    generator, label = torch.Generator().manual_seed(0), torch.arange(40) % 4
    scores = torch.randn(40, 4, 2, generator=generator).double() + F.one_hot(label)[..., None]

    def loss(w):
        u = np.abs(w) / [3, 0.5]
        entropy = F.cross_entropy(scores @ torch.tensor(np.abs(w)), label, reduction="sum")
        return float(entropy) + (u - np.log(u)).sum()

    best = minimize(loss, [1, 1], method="Nelder-Mead")
    weights, reached = mixing_weights(scores, label, (3, 0.5))
    assert [*weights, reached] == pytest.approx([*best.x, best.fun], rel=1e-3)


@pytest.mark.parametrize("names", [3, 20])
@pytest.mark.parametrize("counts", [[1], [5], [1, 1, 1], [1, 2], [1, 2, 16], [8, 8, 8]])
@pytest.mark.parametrize("method", [gated, gaussian, tip_adapter])
def test_any_shots_fit_and_open_names_keep_their_logits(world, method, counts, names):
    problem, test, label = world(counts, names)
    scorer = with_margin(method, problem)
    scores, plain, m = scorer(test), zero_shot(problem)(test), len(counts)
    assert scores.isfinite().all()
    torch.testing.assert_close(scores[:, m:], plain[:, m:])
    right = [(s[label < m, :m].argmax(1) == label[label < m]).sum() for s in (scores, plain)]
    assert right[0] >= right[1]


def test_copies_of_one_shot_fit(world):
    problem, test, _ = world([3, 3])
    for rows in ([0, 0, 0, 3, 3, 3], [0] * 6):
        assert gated(replace(problem, feature=problem.feature[rows]))(test).isfinite().all()


def test_the_order_of_classes_and_shots_does_not_matter(world):
    problem, test, _ = world([1, 3, 5, 8])
    columns = [2, 0, 3, 1, *range(19, 3, -1)]
    label = torch.tensor(columns[:4]).argsort()[problem.label].flip(0)
    other = replace(
        problem, text=problem.text[columns], feature=problem.feature.flip(0), label=label
    )
    first, second = (with_margin(gated, p) for p in (problem, other))
    torch.testing.assert_close(first(test)[:, columns], second(test), atol=1e-2, rtol=0)


def test_the_gaussian_bonus_is_scikit_learns_discriminant(world):
    problem, test, _ = world([6, 6, 6])
    # It shrinks towards trace / d, and the ridge is trace / (shots - classes).
    oracle = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=32 / (32 + 15))
    oracle.fit(problem.image.double(), problem.label)
    theirs = oracle.decision_function(F.normalize(test).double())
    ours = gaussian(problem).bonus(F.normalize(test)).numpy()
    ours, theirs = (x - x.mean(1, keepdims=True) for x in (ours, theirs))
    np.testing.assert_allclose(ours / ours.std(), theirs / theirs.std(), atol=1e-3)


def test_tip_adapter_follows_its_equation_and_leaves_a_shot_out(world, monkeypatch):
    monkeypatch.setattr("vocablab.rivals.tip_adapter.SHARPNESSES", [3.0])
    problem, test, _ = world([2, 3, 4])
    fit = tip_adapter(problem)

    def logits(x, seen):
        affinity = torch.exp(-3 * (1 - seen.image @ x))
        bonus = torch.stack([affinity[seen.label == c].mean() for c in range(3)])
        return problem.scale * problem.text[:3] @ x + fit.alpha * (bonus - bonus.mean() / 2)

    torch.testing.assert_close(fit(test)[0, :3], logits(F.normalize(test)[0], problem))
    others = problem.keep(torch.arange(9) != 4)
    torch.testing.assert_close(fit.held_out.logits[4], logits(problem.image[4], others))


@pytest.mark.parametrize("method", [gated, gaussian, tip_adapter])
def test_left_out_logits_keep_the_promise_and_use_it(world, method):
    drops = []
    for seed in range(40):
        problem, test, label = world([12] * 5, seed=seed)
        scorer = with_margin(method, problem, max_drop=10)
        scores, label = scorer(test[label < 5]), label[label < 5]
        closed, among_all = ((s.argmax(1) == label).float().mean() for s in (scores[:, :5], scores))
        drops.append(100 * (closed - among_all))
    assert 6 < np.mean(drops) < 11  # the mean's standard error is 0.7


def test_the_names_bias_counts_classes_equally_and_leaves_a_shot_out(world):
    problem = world([2, 4, 4])[0]
    text, label = problem.image @ problem.text[:3].T, problem.label
    bias, left_out = name_bias(problem, text)

    def expected(kept):  # the harmonic mean of 2, 4 and 4 shots is 3
        return 3 / 5 * torch.stack([text[kept & (label == c)].mean(0) for c in range(3)]).mean(0)

    torch.testing.assert_close(bias, expected(label >= 0))
    for i in range(10):
        torch.testing.assert_close(left_out[i], expected(torch.arange(10) != i))
