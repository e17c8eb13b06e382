# %% [markdown]
# # Do the findings depend on the model?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
groups = None  # how many target groups
clip = None  # a file of real CLIP embeddings; by default clip-vit-b32.npz in `data`, if it is there
siglip = None  # a further file of embeddings, of SigLIP or any other model
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from functools import partial

import pandas as pd

from vocabscale.lab.run import Run
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.coop import coop
from vocabscale.methods.gated import gated
from vocabscale.methods.gtma import gtma, nearest_mean
from vocabscale.methods.margin import guarded
from vocabscale.methods.names import tune_names
from vocabscale.methods.prototype import prototype
from vocabscale.methods.svft import svft
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals())
groups = run.count("groups", groups, 10, full=16)
ours = {"Prototype": partial(guarded, prototype), "Gated": partial(guarded, gated, ceiling=0)}


def with_tower(on):
    compared = {
        "Zero-shot": zero_shot,
        "CoOp": on.tuned(coop),
        "CoOp (U)": on.tuned(coop, universe=True),
        "CLIP-Adapter": on.tuned(clip_adapter),
        "Names": on.tuned(tune_names),
        "Names (U)": on.tuned(tune_names, universe=True),
        "Names + orth (U)": on.tuned(tune_names, universe=True, lam=1),
        "SVFT": on.tuned(svft),
        "SVFT + orth": on.tuned(svft, lam=1),
        "GTMA": on.tuned(gtma),
        "GTMA, not purified": on.tuned(gtma, purified=False),
        "Nearest mean": nearest_mean,
    }
    return on.fit(on.tasks("cifar100", groups), compared | ours)


# %% tags=["fits"]
runs = {each.backbone: each for each in (run, run.stand_in())}
towers = {backbone: with_tower(each) for backbone, each in runs.items()}
files = {"CLIP": run.external(clip, "clip-vit-b32.npz"), "Your file": siglip}
without = {
    title: run.fit(run.tasks(file, groups, shots=8), {"Zero-shot": zero_shot} | ours)
    for title, file in files.items()
    if file
}

# %% tags=["remove-input"]
from vocabscale.lab import plots
from vocabscale.lab.report import OPENNESS, Page, note, quote, short
from vocabscale.lab.summary import gain, means
from vocabscale.lab.verdicts import claim

towers = {short(backbone): rows for backbone, rows in towers.items()}
page, models, columns = Page(run), towers | without, [*OPENNESS, "area", "capture_at_drop"]
drops = [f"{means(rows)['drop']['Zero-shot']:.1f} on {quote(m)}" for m, rows in models.items()]
captures = [f"{means(rows).capture['SVFT']:.1f}% on {quote(m)}" for m, rows in towers.items()]
page.answer(
    f"Their size does. With no tuning, the points lost to the open names are {', '.join(drops)}. "
    f"The share of other classes' images that SVFT gives a target name is {' and '.join(captures)}."
)
for method, figures in means(towers[short(run.backbone)]).iterrows():
    note(**{f"{method}.{metric}".lower(): figures[metric] for metric in columns})

# %% [markdown]
# The book's experiments are on SigLIP, a real model, and a few side studies are on the stitched model, which has good image features and weak names; [the page on backbones](../book/backbone.md) describes both. This page gives both models the same target groups and shots, those of [the page on SVFT](svft.ipynb), and judges the main claims on each. Every method has [its own step size](settings.ipynb) for each model.
#
# The third model is a file of real CLIP embeddings, which has no text tower to tune. It is not shipped, so its rows need the parameter `clip`. It is of other images and names, with at most three shots a class, so its levels are not comparable with the others'.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means and standard deviations over target groups."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for each method on each model that has a text tower."}}
plots.dots(pd.concat([rows.assign(dataset=m) for m, rows in towers.items()], ignore_index=True))

# %% [markdown]
# [The chapter on metrics](../book/metrics.md) defines the first four columns, and [the frontier](frontier.ipynb) the last two, which compare all methods at an equal cost. The [baselines](../book/baselines.md) have their chapter. *(U)* marks training against every name, and *+ orth* the orthogonality term. *Nearest mean* uses GTMA's visual anchors with no pseudo-word. *Prototype* and *Gated* are [this book's own methods](which_method.ipynb), each with its margin.

# %% tags=["remove-input"]
for model, rows in models.items():
    page.say(f"### {quote(model)}")
    page.table(rows, columns)

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over target groups. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
paper = {
    "closed": ("Names beat a context on Acc-C", "Names", "CoOp", "acc_c"),
    "universe": ("Training names against U raises Acc-S", "Names (U)", "Names", "acc_s"),
    "universe_e": ("Training names against U raises Acc-E", "Names (U)", "Names", "acc_e"),
    "context": ("Against U, names beat a context on Acc-E", "Names (U)", "CoOp (U)", "acc_e"),
    "orthogonality": ("Orthogonality raises Acc-E", "Names + orth (U)", "Names (U)", "acc_e"),
    "svft": ("SVFT is more stable than plain name tuning", "SVFT", "Names", "acc_s"),
    "svft_e": ("SVFT + orth is more extensible than that", "SVFT + orth", "Names", "acc_e"),
}
own = {
    "gtma": ("GTMA has a better frontier than zero-shot", "GTMA", "Zero-shot", "area"),
    "gated": ("Gated has a better frontier than zero-shot", "Gated", "Zero-shot", "area"),
    "gated_svft": ("Gated has a better frontier than SVFT", "Gated", "SVFT", "area"),
    "prototype": ("Gated has a better frontier than the prototype", "Gated", "Prototype", "area"),
}
findings = {"The first paper": paper, "This book": own}
claims = [
    claim(f"{key}_{number}", text, source, gain(rows, better, worse, metric), model=model)
    for source, some in findings.items()
    for key, (text, better, worse, metric) in some.items()
    for number, (model, rows) in enumerate(models.items())
    if {better, worse} <= set(rows.method)
]
page.verdicts(*claims, source="Made by")

# %% tags=["remove-input"]
page.remark(
    "The direction of the first paper's findings is the same on both models: open names in the loss raise stability and capture, and do not raise extensibility, and they harm a context more than names. But the stitched model exaggerates both the gain and the price. GTMA's verdict turns round. Its pseudo-word improves on the stitched model's weak names, and is much worse than SigLIP's good ones, with or without purification. The gated classifier has a better frontier than SVFT only on the stitched model; on SigLIP the two are level with each other, and with CLIP-Adapter."
)

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009). The real CLIP embeddings are of ImageNet images, from bunnieslala/IMAS, and of LVIS names, from facebookresearch/Detic.
