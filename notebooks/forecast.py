# %% [markdown]
# # How far will accuracy fall at a size you have not tried?
#
# Up to the number of open names at hand, the mean accuracy at any size is [exact](../book/law.md). Beyond it, an image survives only if no name at hand beats it, and none of the further names does either. If each does so with chance $p$, it survives $N$ more with probability about $e^{-Np}$.
#
# For a surviving image, $p$ cannot be counted, since the count is zero. But its highest open scores show how close the names come. `vocabscale forecast` fits an exponential tail to them, and reads off the chance of exceeding the true score. Its interval resamples the names, because one synonym can take a whole class, and widens with the reach of the forecast. The tail's length and that widening were set on CIFAR-100's training images, and on nothing else.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
dataset = None  # a name, a folder or an embeddings file
draws = None  # how many random draws of the targets
names = None  # how many open names to use, at most
ebird = None  # eBird's taxonomy as CSV; by default names/ebird.csv in `data`, if it is there
clip = None  # a file of real CLIP embeddings; by default clip-vit-b32.npz in `data`, if it is there

# %% tags=["hide-input"]
import numpy as np
import pandas as pd

from vocabscale.data.embeddings import Embeddings
from vocabscale.data.names import read_names
from vocabscale.lab import plots, report
from vocabscale.lab.run import Run
from vocabscale.lab.studies import Universe, hide_names, related_columns, wordnet_names

run = Run(preset, backbone, data, seed)
dataset = run.choose("dataset", dataset, "cifar100")
draws = run.choose("draws", draws, 10, smoke=2)
names = run.choose("names", names, 21843, smoke=300)
ebird, clip = run.external(ebird, "names/ebird.csv"), run.external(clip, "clip-vit-b32.npz")
report.describe(run, method="zero-shot", draws=draws, ebird=bool(ebird), real_clip=bool(clip))

# %% [markdown]
# ## Hide nine names in ten
#
# Forecast the accuracy among all open names from a random tenth of them, and compare with the truth. All classes with images are the target. eBird's names and the real CLIP embeddings are not shipped, so those rows need the parameters `ebird` and `clip`.

# %%
main = Universe.of(
    f"{run.maker(dataset).benchmark.name}, ImageNet-21k", run.maker(dataset), wordnet_names(names)
)
universes = [main]
if ebird:
    birds = run.maker(run.choose("birds", None, "birds150", paper="birds525"))
    universes.append(Universe.of("birds, eBird", birds, read_names(ebird)[:names]))
if clip:
    universes.append(
        Universe.of_file("real CLIP, LVIS", Embeddings.load(clip), run.backbone.device)
    )
results = pd.concat(hide_names(universe, run.seeds(draws)) for universe in universes)
report.table(
    results, ["at hand", "truth", "forecast", "error", "width", "power law"], by=["dataset"]
)

# %% [markdown]
# Figures are means ± standard deviations over the draws. *At hand* is the accuracy among the visible tenth, and *width* is that of the 90% interval. The power law is a straight line through the last decade of the visible log-log curve. The birds are an easy case, since this backbone's zero-shot accuracy on them is low from the start.

# %% tags=["hide-input"] mystnb={"figure": {"caption": "One draw: the forecast from a tenth of the names, with its 90% interval, beside the truth and a power law."}, "image": {"alt": "Accuracy against the number of open names. The forecast follows the true curve more closely than the power law, which stays too high."}}
size = len(main.open_columns)
seen = main.among(
    np.random.default_rng(run.seed).permutation(main.open_columns)[: round(size / 10)].tolist()
).threats()
whole, rows = main.threats(), []
for n in np.geomspace(size / 100, size, 13).round().astype(int).tolist():
    rows += [
        ("Zero-shot, the truth", n, *[whole.exact(n)] * 3),
        ("Forecast", n, *seen.forecast(n, run.seed)),
    ]
    rows += [("Power law", n, *[seen.power_law(n)] * 3)]
plots.lines(
    pd.DataFrame(rows, columns=["method", "names", "accuracy", "low", "high"]),
    "names",
    "accuracy",
    "Open names",
    log=True,
    band="range",
)

# %% [markdown]
# ## Which names cost the most?
#
# Each lost image is shared equally among the names that beat it, so the points of all names add up to the whole drop.

# %%
costs = pd.DataFrame(whole.costliest(main.names, 8), columns=["name", "points", "takes_from"])
report.show(
    costs.assign(takes_from=costs.takes_from.str[0])
    .set_axis(["name", "points", "mostly from"], axis=1)
    .set_index("name"),
    decimals=2,
)

# %% [markdown]
# ## What synonyms do
#
# Several of those are not mistakes: they are other words for the class, or kinds of it. Remove every open name that WordNet lists as a synonym of a class, or that ends in a class's name, and forecast again.

# %%
related = related_columns(main)
cleaned = main.among([c for c in main.open_columns if c not in related], "without related names")
report.note(
    related=len(related),
    closed=whole.exact(0),
    everything=whole.exact(size),
    unrelated=cleaned.threats().exact(size - len(related)),
)
report.table(
    hide_names(cleaned, run.seeds(draws)),
    ["truth", "forecast", "error", "power law"],
    by=["dataset"],
)

# %% [markdown]
# From {glue:text}`closed`% among the classes alone, accuracy falls to {glue:text}`everything`% with all names, and to {glue:text}`unrelated`% without the {glue:text}`related` related ones. That rule misses kinds with a name of their own, such as a breed, so it understates their share.
#
# ## Verdict

# %% tags=["hide-input"]
claims = []
for number, (name, part) in enumerate(results.groupby("dataset", sort=False)):
    error, covered = part.error.mean(), int(part.covered.sum())
    claims.append(
        report.fact(
            f"error{number}",
            f"{name}: the mean error is small",
            "at most 4",
            f"{error:.1f}",
            error <= 4,
        )
    )
    claims.append(
        report.fact(
            f"covered{number}",
            f"{name}: the interval holds the truth",
            "8 in 10",
            f"{covered} in {len(part)}",
            covered >= 0.8 * len(part),
        )
    )
report.verdicts(*claims, source="Aim")

# %% [markdown]
# The forecast meets its aims on all three. It is least accurate on CIFAR-100, where it is too hopeful: the related names make the tail heavier than an exponential, and without them most of the error goes. The intervals are wide, and on real CLIP wider than they need be.
#
# Data: CIFAR-100 (Krizhevsky 2009), WordNet, Birds (Gerald Piosenka), the eBird/Clements taxonomy (Cornell Lab of Ornithology). The real CLIP embeddings (ViT-B/32) are of ImageNet images, from bunnieslala/IMAS, and of LVIS names, from facebookresearch/Detic.
#
# Where those two files are absent, the regression check uses only an execution of this notebook's `smoke` preset.
