"""For each method, a test of what makes it that method."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from sklearn.linear_model import LogisticRegression

from vocablab.rivals import augment
from vocablab.rivals.cocoop import cocoop
from vocablab.rivals.coop import coop
from vocablab.rivals.ensemble import ensemble
from vocablab.rivals.fsnl import fsnl, fsnl_from_clusters, two_way_loss
from vocablab.rivals.maple import maple
from vocablab.rivals.names import tune_names
from vocablab.rivals.together import context_together, names_together
from vocablab.rivals.transclip import transclip
from vocabscale import InputError, load_backbone, select_names
from vocabscale.backbones.text import Prompts
from vocabscale.methods.descent import Descent, Recipe, learnable, seeded
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot
from vocabtool.baselines.adapter import clip_adapter
from vocabtool.baselines.probe import linear_probe

RECIPE = Recipe(lr=0.003, epochs=8)
METHODS = {
    "names": tune_names,
    "svft": svft,
    "coop": coop,
    "cocoop": cocoop,
    "adapter": clip_adapter,
    "fsnl": fsnl,
    "maple": maple,
}


def loss(problem, scores, names=3):
    return float(F.cross_entropy(scores[:, :names], problem.label))


def moved(problem, scorer):
    return ((scorer.weights - problem.text).abs().amax(1) > 1e-5).nonzero()[:, 0].tolist()


@pytest.fixture
def losses(monkeypatch):
    seen, step = [], Descent.step

    def noting(self, loss, only=None):
        seen.append(loss.item())
        step(self, loss, only)

    monkeypatch.setattr(Descent, "step", noting)
    return seen


@pytest.mark.parametrize("kind", ["native", "siglip", "hub siglip", "hub clip"])
@pytest.mark.parametrize("name", METHODS)
def test_each_method_lowers_its_loss_on_each_backbone(
    tiny, tiny_hub, make_problem, losses, name, kind
):
    make = tiny_hub if kind.startswith("hub") else tiny
    backbone = load_backbone(make(kind.removeprefix("hub "))[0], "cpu")
    problem = make_problem(backbone, shots=1)
    scorer = METHODS[name](problem, Recipe(lr=1e-4, epochs=2))
    assert losses[1] < losses[0]
    assert scorer(problem.photos[:1] if name == "maple" else problem.feature[:1]).shape == (1, 11)


@pytest.mark.parametrize("name", ["coop", "cocoop", "adapter", "svft"])
def test_the_seed_alone_decides_the_result(problem, name):
    def scores(seed):
        torch.rand(3)  # the global generator must not matter
        return METHODS[name](problem, Recipe(0.003, epochs=1, batch=8, seed=seed))(
            problem.feature[:2]
        )

    assert torch.equal(scores(0), scores(0)) and not torch.equal(scores(0), scores(1))


def test_name_tuning_moves_only_the_names_it_should(problem):
    against_targets, against_all = (tune_names(problem, RECIPE, universe=u) for u in (False, True))
    assert moved(problem, against_targets) == moved(problem, against_all) == [0, 1, 2]
    assert loss(problem, against_all(problem.feature), 11) < loss(
        problem, against_targets(problem.feature), 11
    )
    assert moved(problem, tune_names(problem, RECIPE, universe=True, tune_open=True)) == list(
        range(11)
    )
    apart = tune_names(problem, RECIPE, universe=True, lam=50).weights
    assert (apart[:3] @ apart[3:].T).mean() < (against_all.weights[:3] @ apart[3:].T).mean() - 0.1


def test_svft_descends_on_equation_10_and_moves_the_chosen_names(problem, losses):
    problem = problem.keep(torch.arange(24) % 8 <= 2 * problem.label)  # 1, 3 and 5 shots
    scores, terms, chosen = zero_shot(problem)(problem.feature), [], set()
    for y in range(3):
        mine = scores[problem.label == y]
        names = (3 + select_names(mine[:, :3], mine[:, 3:], 2)).tolist()
        chosen |= set(names)
        overlap = (problem.text[names] @ problem.text[y] + 1).mean()
        terms.append(
            float(-mine[:, [0, 1, 2, *names]].log_softmax(1)[:, y].mean() + 1e-3 * overlap)
        )
    tuned = svft(problem, Recipe(0.003, epochs=1), lam=1e-3)
    assert losses == pytest.approx([np.mean(terms)], rel=1e-5)
    assert moved(problem, tuned) == [0, 1, 2, *sorted(chosen)]
    assert moved(problem, svft(problem, RECIPE, tune_open=False)) == [0, 1, 2]
    assert len(moved(problem, svft(problem, RECIPE, reselect=False))) < len(
        moved(problem, svft(problem, RECIPE))
    )


def test_svft_with_every_name_chosen_is_equation_9(problem):
    recipe = Recipe(lr=0.01, epochs=4, optimiser="sgd")
    expected = tune_names(problem, recipe, universe=True, lam=1, tune_open=True).weights
    torch.testing.assert_close(
        svft(problem, recipe, k=8, lam=1).weights, expected, atol=1e-4, rtol=0
    )


def test_coop_moves_every_name_through_one_context(problem):
    assert moved(problem, coop(problem, RECIPE)) == list(range(11))
    assert moved(problem, coop(problem, Recipe(lr=0, epochs=1))) == []
    assert moved(problem, coop(problem, Recipe(lr=0, epochs=1), length=16)) == list(range(11))


def test_cocoop_has_no_fixed_class_matrix(problem):
    a, b = problem.image[0], problem.image[-1]
    for scorer, linear in (
        (coop(problem, RECIPE), True),
        (cocoop(problem, replace(RECIPE, epochs=1)), False),
    ):
        scores = scorer(torch.stack([a, b, a + b]))
        assert (
            torch.allclose(scores[0] + scores[1], scores[2] * (a + b).norm(), atol=1e-4) == linear
        )


def test_the_adapter_changes_the_image_and_not_the_text(problem):
    torch.testing.assert_close(
        clip_adapter(problem, RECIPE, ratio=0)(problem.feature), zero_shot(problem)(problem.feature)
    )
    square = replace(problem, text=torch.eye(32), names=["x"] * 32)  # the scores are the feature
    adapted = clip_adapter(square, RECIPE, ratio=1)(problem.feature) / problem.scale
    assert adapted.min() >= 0  # the second ReLU
    torch.testing.assert_close(adapted.norm(dim=1), torch.ones(24))


def test_the_probe_equals_scikit_learns_on_the_zero_shot_level(problem):
    scores, plain = (
        linear_probe(problem, c=0.1)(problem.feature),
        zero_shot(problem)(problem.feature),
    )
    expected = LogisticRegression(C=0.1, tol=1e-8).fit(problem.feature, problem.label)
    np.testing.assert_allclose(
        scores[:, :3].softmax(1), expected.predict_proba(problem.feature), atol=2e-3
    )
    torch.testing.assert_close(scores[:, :3].mean(1), plain[:, :3].mean(1))
    assert torch.equal(scores[:, 3:], plain[:, 3:])


def test_maple_prompts_both_towers_in_depth(problem):
    inputs, blocks = [], problem.backbone.vision.blocks
    scorer = maple(problem, Recipe(0.003, epochs=1), depth=2)
    hooks = [
        block.register_forward_hook(lambda _, args, __: inputs.append(args[0])) for block in blocks
    ]
    scorer([problem.photos[0], problem.photos[-1]])
    for hook in hooks:
        hook.remove()
    assert [x.shape[1] for x in inputs] == [1 + 16 + 2] * 3
    assert [torch.equal(x[0, -2:], x[1, -2:]) for x in inputs] == [True, True, False]
    assert problem.backbone.vision(torch.zeros(1, 3, 32, 32))[1].shape[1] == 16  # no hook is left

    prompts = problem.prompts(range(11))
    context, deep = prompts.context[:2], [torch.ones(2, 40).cumsum(1)]
    alone = torch.cat(
        [
            Prompts(prompts.tower, [name]).encode(context=context, deep=deep)
            for name in problem.names
        ]
    )
    torch.testing.assert_close(prompts.encode(context=context, deep=deep), alone)
    assert not torch.allclose(alone, problem.text, atol=1e-3)


@pytest.mark.parametrize("method", [coop, cocoop, maple])
def test_crops_are_new_at_each_use_and_follow_their_own_seed(problem, method, monkeypatch):
    fit = partial(method, recipe=Recipe(0.01, epochs=2, batch=8))
    shown = problem.photos if method is maple else problem.feature

    def cropped(seed):
        return augment.augmented(problem, fit, seeded(seed))(shown)

    state, plain = torch.get_rng_state(), fit(problem)(shown)
    assert torch.equal(cropped(0), cropped(0)) and torch.equal(state, torch.get_rng_state())
    assert not torch.equal(cropped(0), cropped(1)) and not torch.equal(cropped(0), plain)
    uses = []
    monkeypatch.setattr(augment, "CROP", lambda image: uses.append(image) or image)
    monkeypatch.setattr(augment, "FLIP", lambda image: image)
    torch.testing.assert_close(cropped(0), plain, atol=1e-3, rtol=0)
    assert len(uses) == 2 * len(problem.label)


def test_maple_refuses_a_resnet_by_name(problem, tiny):
    backbone = load_backbone(tiny("resnet")[0])
    with pytest.raises(InputError, match="MaPLe needs a plain ViT.*resnet"):
        maple(replace(problem, backbone=backbone), RECIPE)


def test_fsnl_adds_the_name_to_image_direction():
    logits, label = (
        learnable(torch.tensor([[2.0, 0, 1], [1, 1, 0], [0, 3, 1]])),
        torch.tensor([0, 0, 1]),
    )
    columns = logits.softmax(0)
    back = -((columns[0, 0] + columns[1, 0]).log() + columns[2, 1].log()) / 3
    expected = (F.cross_entropy(logits, label) + back) / 2
    torch.testing.assert_close(
        torch.autograd.grad(two_way_loss(logits, label), logits),
        torch.autograd.grad(expected, logits),
    )


def test_fsnl_from_clusters_recovers_the_classes_without_labels(problem):
    centres = F.normalize(problem.text[:3] - 0.9 * problem.text[:3].mean(0))
    feature = centres[problem.label] + 0.02 * torch.randn(
        24, 32, generator=torch.Generator().manual_seed(0)
    )
    labelled = replace(problem, feature=feature)
    learned = fsnl_from_clusters(replace(labelled, label=torch.zeros(24).long()), RECIPE)
    torch.testing.assert_close(learned.weights, fsnl(labelled, RECIPE).weights)


def test_transclip_follows_its_equations():
    rows = F.normalize(torch.randn(24, 6, generator=torch.Generator().manual_seed(0))).double()
    f, text = rows[:20], rows[20:]
    prior = (10 * f @ text.T).softmax(1)
    w = torch.zeros(20, 20).double()
    for i in range(20):
        for j in (f @ f[i]).argsort(descending=True)[1:4]:
            w[i, j] = f[i] @ f[j]
    mean = F.normalize(
        torch.stack(
            [sum(prior[i, c] * f[i] for i in prior[:, c].topk(8).indices) for c in range(4)]
        )
    )
    z, variance = prior, torch.full((6,), 1 / 6)
    for _ in range(11):
        likelihood = -((f[:, None] - mean) ** 2 / variance).sum(2) / 2
        for _ in range(5):
            z = (prior.log() + likelihood / 50 + (w + w.T) @ z / 6).softmax(1)
        mean = F.normalize(z.T @ f)
        variance = (z[..., None] * (f[:, None] - mean) ** 2).sum((0, 1)) / 20
    torch.testing.assert_close(transclip(f, text, scale=10).exp(), z, atol=1e-5, rtol=0)


def test_transclip_does_not_lose_close_images_to_rounding(problem):
    exact = transclip(problem.feature.double(), problem.text.double())
    assert exact.min() < -1000  # a random tower gives all images nearly one feature
    rough = transclip(problem.feature, problem.text)
    torch.testing.assert_close(rough.double(), exact, atol=0.01, rtol=0)


def test_an_ensemble_is_the_unit_mean_of_its_templates(clip, problem):
    both = sum(clip.encode_names(problem.names, template) for template in ("a {}.", "{} art"))
    torch.testing.assert_close(ensemble(problem, ["a {}.", "{} art"]).weights, F.normalize(both))


def test_parameters_are_float32_and_a_non_finite_loss_stops(problem):
    assert learnable(torch.ones(2).half()).dtype == torch.float32
    for method in (tune_names, partial(svft, k=0)):
        with pytest.raises(InputError, match="loss is not finite"):
            method(replace(problem, feature=problem.feature * torch.nan), RECIPE)


def test_a_parameter_that_joins_later_steps_as_under_plain_sgd():
    ours, theirs = ([learnable(torch.ones(2)), learnable(torch.ones(3))] for _ in range(2))
    descent = Descent(ours[:1], Recipe(optimiser="sgd"), 1)
    plain = torch.optim.SGD(theirs, momentum=0.9, weight_decay=5e-4)
    for count in (1, 2, 2):
        descent.add(ours[len(descent.parameters) : count])
        descent.step(torch.cat(ours[:count]).square().sum())
        plain.zero_grad()
        torch.cat(theirs[:count]).square().sum().backward()
        plain.step()
    assert torch.equal(torch.cat(ours), torch.cat(theirs))


def test_sgd_warms_up_for_one_epoch_and_then_follows_torchs_cosine():
    optimiser = torch.optim.SGD([learnable(torch.ones(1))], 0.0035)
    cosine, expected = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 5), [1e-5]
    for _ in range(4):  # CoOp's trainer starts to step the cosine once the warm-up has ended
        expected += cosine.get_last_lr()
        optimiser.step()
        cosine.step()
    assert [Recipe(0.0035, 5, "sgd").rate(epoch) for epoch in range(5)] == pytest.approx(expected)


def test_svft_takes_each_name_through_the_tower_once_a_step(problem, monkeypatch):
    rows, encode = [], Prompts.encode

    def counting(self, *arguments):
        rows.append(len(self.texts))
        return encode(self, *arguments)

    monkeypatch.setattr(Prompts, "encode", counting)
    svft(problem, Recipe(0.003, 6), k=8)
    assert rows == [11] * 7  # the first encoding, and one after each step


def test_one_model_for_all_has_each_shot_compete_within_its_group(problem, losses):
    scores, label = zero_shot(problem)(problem.feature), problem.label
    pair = F.cross_entropy(scores[label < 2, :2], label[label < 2], reduction="sum") / 24
    for method in (names_together, context_together):
        for universe in (False, True):
            method(problem, Recipe(0.003, 1), sizes=[2, 1], universe=universe)
    assert losses == pytest.approx([float(pair), loss(problem, scores)] * 2, rel=1e-4)
