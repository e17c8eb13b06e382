"""The device is chosen once. These tests catch a tensor made anywhere else."""

from functools import partial

import pytest
import torch

from vocabscale import InputError, evaluate, forecast, load_backbone, select_names
from vocabscale.data.benchmarks import shipped
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.cocoop import cocoop
from vocabscale.methods.coop import coop
from vocabscale.methods.descent import Recipe
from vocabscale.methods.fsnl import fsnl, fsnl_from_clusters
from vocabscale.methods.grpo import PUBLISHED
from vocabscale.methods.gtma import gtma, gtma_unlabelled
from vocabscale.methods.maple import maple
from vocabscale.methods.margin import calibrated
from vocabscale.methods.names import tune_names
from vocabscale.methods.probe import linear_probe
from vocabscale.methods.prototype import prototype
from vocabscale.methods.svft import svft
from vocabscale.methods.transclip import transclip
from vocabscale.metrics.forecast import Threats
from vocabscale.metrics.frontier import frontier
from vocabscale.metrics.openness import Blocks, openness

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
RECIPE = Recipe(lr=0.01, epochs=2, optimiser="sgd")
DETERMINISTIC = {
    "names": partial(tune_names, recipe=RECIPE, universe=True, lam=1),
    "svft": partial(svft, recipe=RECIPE, lam=1, k=8),
    "coop": partial(coop, recipe=RECIPE),
    "fsnl": partial(fsnl, recipe=RECIPE),
    "probe": linear_probe,
    "margin": partial(calibrated, prototype),
    "cross-fitted": partial(calibrated, partial(linear_probe, iterations=2)),
    "unlabelled": partial(gtma_unlabelled, settings=PUBLISHED),
}
RANDOM = {  # each device has its own random numbers
    "cocoop": partial(cocoop, recipe=RECIPE),
    "adapter": partial(clip_adapter, recipe=RECIPE),
    "maple": partial(maple, recipe=RECIPE),
    "clusters": partial(fsnl_from_clusters, recipe=RECIPE),
    "transclip": lambda problem: partial(transclip, text=problem.text),
    "gtma": partial(gtma, settings=PUBLISHED),
}
METHODS = DETERMINISTIC | RANDOM


def scores(name, problem):
    return METHODS[name](problem)(problem.photos if name == "maple" else problem.feature)


@pytest.mark.parametrize("name", METHODS)
def test_methods_make_no_tensor_on_the_default_device(problem, name):
    with torch.device("meta"):  # a tensor made without a device has no values, and cannot be used
        result = scores(name, problem)
    torch.testing.assert_close(result, scores(name, problem))


def test_metrics_make_no_tensor_on_the_default_device():
    logits, label = (
        torch.randn(30, 40, generator=torch.Generator().manual_seed(0)),
        torch.arange(30),
    )
    group = torch.arange(40) // 5

    def measure():
        blocks = Blocks.of(logits, label, group)
        tensors = (
            blocks.sampled(0, 2, 0),
            frontier(logits, label, 5)["capture"],
            select_names(logits[:, :5], logits[:, 5:], 3),
        )
        figures = (
            openness(logits, label, group),
            blocks.every_target(),
            Threats.of(logits, label, group).forecast(99),
        )
        return figures, [tensor.tolist() for tensor in tensors]

    expected = measure()
    with torch.device("meta"):
        assert measure() == expected


def test_an_absent_device_is_refused():
    with pytest.raises(InputError, match="Cannot use the device 'cuda:99'"):
        load_backbone("stitched-vit", "cuda:99")


@cuda
@pytest.mark.parametrize("name", METHODS)
def test_cuda_agrees_with_the_cpu(tiny, make_problem, problem, name):
    result = scores(name, make_problem(load_backbone(tiny()[0], "cuda")))
    assert result.is_cuda and result.dtype == torch.float32 and result.isfinite().all()
    if name in DETERMINISTIC:  # the towers' bfloat16 keeps about two digits of a cosine
        torch.testing.assert_close(result.cpu(), scores(name, problem), atol=0.5, rtol=0)


@cuda
def test_cuda_metrics_and_stitched_names_agree_with_the_cpu(stitched):
    file = shipped("cifar100")
    assert evaluate(file, device="cuda") == pytest.approx(evaluate(file, device="cpu"), abs=0.1)
    accuracies = [forecast(file, 500, device=device)["accuracy"] for device in ("cuda", "cpu")]
    assert accuracies[0] == pytest.approx(accuracies[1], abs=0.1)
    text = load_backbone("stitched-vit", "cuda").encode_names(["cat", "oak tree"]).cpu()
    assert torch.cosine_similarity(text, stitched.encode_names(["cat", "oak tree"])).min() > 0.99
