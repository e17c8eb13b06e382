# %% [markdown]
# # Does a larger model close the gap?
#
# The upper half of Table 1 compares zero-shot models, and finds that scale raises accuracy but barely narrows the loss to distractors. Here are three image towers and two text towers, each with one template and with an ensemble of seven. Any other model, such as SLIP or DeCLIP, can join through `files`, as an [embeddings file](../book/formats.md) with groups.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
data = None  # the folder that holds the datasets
seed = 0
dataset = None  # a name, a folder or an embeddings file
backbones = None  # a list, from the smallest to the largest
files = None  # a list of embeddings files of other models

# %% tags=["hide-input"]
from pathlib import Path

import pandas as pd
import torch

from vocabscale.data.embeddings import Embeddings
from vocabscale.data.names import plain
from vocabscale.lab import plots, quoted, report
from vocabscale.lab.experiments import each_group, gain
from vocabscale.lab.run import OPENAI, Run
from vocabscale.methods.zero_shot import ensemble
from vocabscale.metrics.openness import cosines

run = Run(preset, data=data, seed=seed, paper=OPENAI)
dataset = run.choose("dataset", dataset, "cifar100")
stitched = ["stitched-resnet18", "stitched-resnet50", "stitched-vit", "stitched-vit-mpnet"]
openai = ["RN101-quickgelu/openai", "ViT-B-32-quickgelu/openai", OPENAI]
backbones = run.choose("backbones", backbones, stitched, paper=openai, smoke=stitched[:1])
files = run.choose("files", files, [""]) if files else []
print(f"preset {run.preset}; dataset {dataset}; all groups; backbones as listed")

# %%
parts = []
for name in backbones:
    maker = Run(preset, name, data).maker(dataset)
    embeddings, words = maker.benchmark.data, [plain(n) for n in maker.benchmark.data.names]
    image = torch.as_tensor(embeddings.image, device=maker.text.device)
    for method, text in {
        name: maker.text,
        f"{name}, ensemble": ensemble(maker.backbone, words).weights,
    }.items():
        parts.append(
            each_group(image @ text.T, embeddings, dataset=Path(dataset).name, method=method)
        )
for file in files:
    embeddings = Embeddings.load(file)
    scores = torch.cat(
        list(cosines(torch.as_tensor(embeddings.image), torch.as_tensor(embeddings.text))), 1
    )
    parts.append(each_group(scores, embeddings, dataset=Path(dataset).name, method=Path(file).stem))
results = pd.concat(parts)
report.table(results, ["acc_c", "acc_s", "acc_e", "delta_s", "capture"], by=["method"])

# %% [markdown]
# Figures are means ± standard deviations over all target groups. The paper's rows for CIFAR-100 follow, all of them quoted; *PE* is its prompt ensemble.

# %% tags=["hide-input"]
rows = {name: quoted.OPENNESS["cifar100", name] for name in quoted.ZERO_SHOT_MODELS}
paper = pd.DataFrame(rows).T.assign(delta_s=lambda t: t.acc_s - t.acc_c)
report.show(
    paper[["acc_c", "acc_s", "acc_e", "delta_s"]]
    .rename(columns=report.LABELS)
    .rename_axis("quoted")
)

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups."}, "image": {"alt": "Dot plots of closed accuracy, stability and their difference for each backbone, with and without a prompt ensemble."}}
plots.dots(results, ["acc_c", "acc_s", "delta_s"])

# %% [markdown]
# ## Verdict

# %% tags=["hide-input"]
smallest, largest = backbones[0], backbones[-1]
report.verdicts(
    report.effect(
        "accuracy",
        "The largest model has the higher Acc-S",
        "+17.1",
        gain(results, largest, smallest, "acc_s") if len(backbones) > 1 else [0],
    ),
    report.effect(
        "gap",
        "The largest model still loses accuracy to distractors",
        "7.7 lost",
        -results[results.method == largest].delta_s,
    ),
    report.effect(
        "ensemble",
        "An ensemble narrows that loss by less than a point",
        "by 0.1",
        1 - gain(results, f"{largest}, ensemble", largest, "delta_s"),
        least=0,
    ),
)

# %% [markdown]
# Scale raises every accuracy, and narrows the gap from {glue:text}`stitched-resnet18.delta_s` to {glue:text}`stitched-vit-mpnet.delta_s`, but is far from closing it. Ensembles do not narrow it; in the last row, our figure is how far the narrowing falls short of one point.
#
# Data: CIFAR-100 (Krizhevsky 2009).
