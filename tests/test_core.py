"""The public core, as a researcher with tensors, arrays or photos calls it."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, TensorDataset

from vocabscale import (
    InputError,
    Problem,
    Recipe,
    curves,
    evaluate,
    fit_law,
    gtma,
    openness,
    select_names,
    svft,
    tune,
)
from vocabscale.methods import settings
from vocabscale.methods.grpo import GRPO
from vocabscale.methods.svft import STEP_PER_LENGTH
from vocabtool.files.images import find_images


def arrays(seed=0, targets=3, names=40):
    """Float64 rows of any length, and uneven classes."""
    rng = np.random.default_rng(seed)
    text = rng.normal(size=(names, 16)) * rng.uniform(1, 9, (names, 1))
    label = np.concatenate([np.arange(targets), rng.integers(targets, size=4 * targets)])
    return text, text[label] + 6 * rng.normal(size=(len(label), 16)), label


def algorithm_1(problem, recipe, k):
    """Direct SVFT with a loop over the classes, torch's own Adam and nothing kept between steps."""
    m = problem.targets
    rows = [row.clone().requires_grad_() for row in problem.text]
    adam = torch.optim.Adam(rows, recipe.lr)
    for _ in range(recipe.epochs):
        adam.zero_grad()
        for y in range(m):
            x = problem.scale * problem.image[problem.label == y]
            logits = x @ F.normalize(torch.stack(rows).detach()).T
            chosen = m + select_names(logits[:, :m], logits[:, m:], k)
            w = F.normalize(torch.stack([rows[i] for i in [*range(m), *chosen]]))
            loss = -(x @ w.T).log_softmax(1)[:, y].mean()
            (loss / m).backward()
        adam.step()
    return F.normalize(torch.stack(rows).detach())


@pytest.mark.parametrize("seed", range(3))
def test_direct_svft_equals_a_plain_loop(seed):
    problem, recipe = Problem.from_embeddings(*arrays(seed), scale=10), Recipe(0.02, 12)
    weights = svft(problem, recipe, direct=True).weights
    torch.testing.assert_close(weights, algorithm_1(problem, recipe, 2), atol=1e-4, rtol=0)
    assert (weights - problem.text).abs().max() > 0.1


def test_lambda_in_the_selection_alone_changes_the_names_and_not_the_loss():
    problem, recipe = Problem.from_embeddings(*arrays(), scale=10), Recipe(0.02, 5)

    def weights(**options):
        return svft(problem, recipe, direct=True, **options).weights

    everything = weights(k=37)  # nothing is left to choose
    torch.testing.assert_close(weights(k=37, lam=5, lam_in_loss=False), everything)
    assert not torch.allclose(weights(k=37, lam=5), everything, atol=1e-2)
    assert not torch.allclose(weights(lam=50, lam_in_loss=False), weights(), atol=1e-2)


def test_arrays_tensors_and_row_lengths_give_one_result_and_are_not_changed():
    text, image, label = arrays()
    logits = svft(Problem.from_embeddings(text, image, label), direct=True)(image)
    given = F.normalize(torch.tensor(text)).float().requires_grad_()
    before = given.clone()
    with torch.no_grad():
        problem = Problem.from_embeddings(given, torch.tensor(3 * image), label.astype(np.uint8))
        torch.testing.assert_close(svft(problem, direct=True)(image), logits, atol=1e-2, rtol=0)
    assert torch.equal(given, before) and not logits.requires_grad
    group = np.arange(40) // 3
    figures = openness(logits, torch.tensor(label), torch.tensor(group))
    assert figures == pytest.approx(openness(logits.numpy(), label, 7 * group), nan_ok=True)


@pytest.mark.parametrize("targets, names", [(1, 1), (1, 5), (3, 3), (3, 4)])
def test_the_smallest_vocabularies(targets, names):
    text, image, label = arrays(0, targets, names)
    logits = svft(Problem.from_embeddings(text, image, label), direct=True, lam=1)(image)
    assert logits.shape == (len(image), names) and logits.isfinite().all()


TEXT, IMAGE, LABEL = arrays()
LOGITS, GROUP = IMAGE @ TEXT.T, np.arange(40) // 3
EMBEDDED = Problem.from_embeddings(TEXT, IMAGE, LABEL)


@pytest.mark.parametrize(
    "function, arguments, message",
    [
        (Problem.from_embeddings, (TEXT[0], IMAGE, LABEL), r"`text`.*\(names, width\), not \(16,"),
        (Problem.from_embeddings, (TEXT, IMAGE.T, LABEL), "`image`.*width = 16"),
        (Problem.from_embeddings, (TEXT, IMAGE[:0], LABEL[:0]), "`image` has no rows"),
        (Problem.from_embeddings, (TEXT, IMAGE * np.nan, LABEL), "Row 0 of `image`"),
        (Problem.from_embeddings, (TEXT * GROUP[:, None], IMAGE, LABEL), "Row 0 of `text`"),
        (Problem.from_embeddings, (TEXT, IMAGE, LABEL[1:]), "`label`.*shots = 15"),
        (Problem.from_embeddings, (TEXT, IMAGE, LABEL - 1), "`label`.*0 to 39, not -1"),
        (Problem.from_embeddings, (TEXT, IMAGE, LABEL / 2), "`label`.*not 0.5"),
        (Problem.from_embeddings, (TEXT, IMAGE, LABEL * 2), "row 1 has no shot"),
        (Problem.from_embeddings, (TEXT, IMAGE, LABEL.astype(str)), "`label` must be a tensor"),
        (Problem.from_photos, ("unused", "photos"), "`photos` must map"),
        (Problem.from_photos, ("unused", {"otter": "otter.png"}), "list"),
        (Problem.from_photos, ("unused", {"otter": []}), "list"),
        (Problem.from_photos, ("unused", DataLoader([])), "DataLoader.*paths or PIL"),
        (Problem.from_photos, ("unused", {"otter": TensorDataset()}), "TensorDataset.*paths"),
        (Problem.from_embeddings, (TEXT, "features.pt", LABEL), "torch.load"),
        (evaluate, ("features.pt",), "numpy.savez"),
        (tune, (TensorDataset(),), "TensorDataset.*`root`"),
        (fit_law, (np.where(GROUP == 5, np.nan, LOGITS), LABEL, 3), "`logits` holds NaN"),
        (curves, (LOGITS * np.nan, LABEL, GROUP), "NaN"),
        (select_names, (LOGITS[:, :3], LOGITS[:, 3:] * np.nan, 2), "NaN"),
        (GRPO, (10, -1), "not negative"),
        (Problem.from_photos, ("unused", {"otter": ["1.png"]}, "names.txt"), "`open_names`"),
        (svft, (EMBEDDED,), "direct=True"),
        (gtma, (EMBEDDED,), "text tower"),
        (svft(EMBEDDED, direct=True), (IMAGE.T,), r"`feature`.*\(images, width = 16\)"),
        (Recipe, (1e-3, 5, "adamw"), "Unknown optimiser"),
        (Recipe, (-1e-3,), "not negative"),
        (openness, (LOGITS.T, LABEL, GROUP), "`labels`.*images = 40"),
        (openness, (LOGITS, LABEL, GROUP[LABEL]), "`groups`.*names = 40"),
        (openness, (LOGITS, LABEL + 38, GROUP), "`labels`.*0 to 39, not 40"),
        (openness, (LOGITS, LABEL, GROUP + 1), "target group, 0"),
        (openness, (LOGITS * np.nan, LABEL, GROUP), "NaN"),
    ],
)
def test_bad_input_is_refused_by_name(function, arguments, message):
    with pytest.raises(InputError, match=message):
        function(*arguments)


def test_a_problem_from_photos_equals_one_put_together_by_hand(clip, photos, problem):
    shots = {name: find_images(photos / name) for name in ["red_apple", "Granny-Smith", "blue jay"]}
    made = Problem.from_photos(clip, shots, ["Blue Jay", *problem.names[3:], "cherry"])
    assert made.names[3:] == problem.names[3:] and made.targets == 3
    for part in ("feature", "label", "anchor", "scale"):
        torch.testing.assert_close(getattr(made, part), getattr(problem, part))
    torch.testing.assert_close(made.text[2:], problem.text[2:])


def test_the_defaults_are_those_searched_for_the_backbone(problem, tmp_path, monkeypatch):
    def write(*entries):
        keys = ("function", "options", "chosen")
        entries = [dict(zip(keys, entry, strict=True), suite="openness") for entry in entries]
        (tmp_path / "settings.json").write_text(json.dumps(entries))

    def same(first, second):
        return torch.equal(first.weights, second.weights)

    monkeypatch.setattr(settings, "settings_file", lambda *_: tmp_path / "settings.json")
    short = {"lr": 0.01}
    write(("svft", {}, short), ("gtma", {}, {"eta": 0.5, "lam": 0.2}))
    assert svft(problem).step == gtma(problem).step == "searched"
    assert same(svft(problem), svft(problem, Recipe(**short)))
    assert same(gtma(problem), gtma(problem, GRPO(10, 0.5, 0.2)))
    # The step of the tokens is not lent to the embeddings.
    assert same(svft(problem, direct=True), svft(replace(problem, backbone=None), direct=True))
    write(("svft", {}, {"lr": 1}), ("svft", {"direct": True}, short))
    assert same(svft(problem, direct=True), svft(problem, Recipe(**short), direct=True))


def test_a_field_that_is_not_given_keeps_the_methods_own_value(problem):
    usual = svft(problem, direct=True).settings
    assert svft(problem, Recipe(epochs=21), direct=True).settings == replace(usual, epochs=21)
    assert svft(problem, Recipe(epochs=1)).settings.lr == svft(problem).settings.lr != usual.lr
    usual = gtma(problem).settings
    assert gtma(problem, GRPO(steps=1)).settings == replace(usual, steps=1)
    assert gtma(problem, GRPO(lam=0)).settings == replace(usual, lam=0)


def test_a_step_that_was_not_searched_follows_the_tokens_length_and_says_so(problem):
    length = float(problem.model.text.table.weight.norm(dim=1).median())
    fitted = svft(problem, Recipe(epochs=1))
    assert fitted.settings.lr == pytest.approx(STEP_PER_LENGTH * length, rel=0.34)
    assert fitted.step == gtma(problem).step == "not searched"
    assert svft(problem, Recipe(1e-3, 1)).step == "given"


@pytest.mark.parametrize("mode", [torch.inference_mode, partial(torch.autocast, "cpu")])
def test_a_callers_mode_changes_no_result(tiny, photos, tmp_path, monkeypatch, mode):
    def results(cache):
        monkeypatch.setenv("VOCABSCALE_CACHE", str(tmp_path / cache))
        shots = {name: find_images(photos / name)[:2] for name in ["red_apple", "blue jay"]}
        problem = Problem.from_photos(tiny()[0], shots, ["cherry", "sky", "frog"])
        scorers = [svft(problem, Recipe(epochs=2)), svft(problem, direct=True), gtma(problem)]
        logits = [scorer(problem.feature) for scorer in scorers]
        figures = openness(torch.tensor(LOGITS).float(), LABEL, GROUP)["acc_s"]
        named = tune(photos, ["cherry"], backbone=tiny()[0]).predict(shots["blue jay"])
        return problem.text, logits, figures, [row["probability"] for row in named]

    expected = results("plain")
    with mode():
        found = results("inside")
    torch.testing.assert_close(found, expected, atol=0, rtol=0)
