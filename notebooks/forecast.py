# %% [markdown]
# # How far will accuracy fall at a size you have not tried?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
dataset = None  # a name, a folder or an embeddings file
draws = None  # how many random draws of the names at hand
names = None  # how many open names to use, at most
ebird = None  # eBird's taxonomy as CSV; by default names/ebird.csv in `data`, if it is there
clip = None  # a file of real CLIP embeddings; by default clip-vit-b32.npz in `data`, if it is there
device = None  # cpu, cuda ...; by default CUDA if there is one
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F

from vocabscale.data.names import key, read_names
from vocabscale.lab.datasets import Dataset
from vocabscale.lab.run import Run
from vocabscale.lab.splits import SHIPPED_NAMES, wordnet_names
from vocabscale.metrics.forecast import FEWEST, Threats
from vocabscale.wordnet import synsets

run = Run(globals())
draws = run.choose("draws", draws, 20, full=100, smoke=2)
most = run.choose("names", names, 21843, smoke=300)
names = run.choose("names", names, SHIPPED_NAMES, full=most, paper=most, smoke=most)
ebird, clip = run.external(ebird, "names/ebird.csv"), run.external(clip, "clip-vit-b32.npz")
main = run.dataset(run.choose("dataset", dataset, "cifar100"), further=wordnet_names(names))
birds = run.usual("birds150", paper="birds525")


def zero_shot_scores(dataset):
    """Cosines, labels, and the columns of the classes and of the open names."""
    image, label = map(torch.from_numpy, (dataset.embeddings.image, dataset.embeddings.label))
    used = torch.isin(label, torch.tensor(dataset.classes))
    others = np.setdiff1d(dataset.columns, dataset.classes)
    return F.normalize(image[used]) @ dataset.text.T, label[used], dataset.classes, others


def gaussian_scores(dimensions, noise):
    """50 classes and 20,000 open names in random directions; an image is its name plus noise."""
    generator, label = torch.Generator().manual_seed(run.seed), torch.arange(1000) % 50
    text = F.normalize(torch.randn(20_050, dimensions, generator=generator))
    image = text[label] + noise * torch.randn(1000, dimensions, generator=generator)
    return F.normalize(image) @ text.T, label, list(range(50)), np.arange(50, 20_050)


def threats(scores, label, classes, others):
    group = (torch.arange(len(classes) + len(others)) >= len(classes)).long()
    label = torch.searchsorted(torch.tensor(classes), label)
    return Threats.of(scores[:, [*classes, *others]], label, group)


def power_law(seen, size):
    """A line through the last decade of the log-log curve."""
    sizes = np.geomspace(max(1, seen.size / 10), seen.size, 10).round()
    curve = np.log([max(seen.exact(int(n)), 1e-9) for n in sizes])
    return np.exp(np.polyval(np.polyfit(np.log(sizes), curve, 1), np.log(size)))


def exponential_tail(seen, size):
    """Each image's r highest open scores, continued as an exponential tail."""
    r = min(max(round(seen.size**0.5 / 3), 3), 40)
    scale = seen.lead[:, :r].mean(1) - seen.lead[:, r]
    chance = r / seen.size * (seen.lead[:, r].clamp(max=0) / scale.clamp(min=1e-12)).exp()
    survives = (seen.beaten_by == 0) * (-(size - seen.size) * chance).exp()
    return float(seen.weight @ survives.double())


def hide_names(title, scores, label, classes, others, reaches=(10, 30, 100)):
    """Forecast the accuracy among all open names from one in `reach` of them."""
    size = len(others)
    truth = threats(scores, label, classes, others).exact(size)
    for reach in reaches if size >= FEWEST * max(reaches) else [10]:
        for draw in range(run.seed, run.seed + draws):
            at_hand = np.random.default_rng(draw).permutation(others)[: round(size / reach)]
            seen = threats(scores, label, classes, at_hand)
            accuracy, low, high = seen.forecast(size)
            yield {
                "data": title,
                "reach": reach,
                "names": size,
                "at hand": seen.exact(seen.size),
                "truth": truth,
                "forecast": accuracy,
                "error": abs(accuracy - truth),
                "width": high - low,
                "covered": 100.0 * (low <= truth <= high),
                "supported": 100.0 * (seen.caution(size) is None),
                "exponential tail": abs(exponential_tail(seen, size) - truth),
                "power law": abs(power_law(seen, size) - truth),
            }


lists = {f"{main.title}, WordNet": zero_shot_scores(main)}
if birds == "birds150":  # its file has the other species of the 525 as open names
    lists["Birds, own names"] = zero_shot_scores(run.dataset(birds))
stand_in = run.stand_in()  # longer lists than ship for SigLIP
if main.backbone and stand_in.backbone != run.backbone:
    longer = stand_in.dataset(main.name, further=wordnet_names(most))
    lists[f"{main.title}, WordNet, stitched"] = zero_shot_scores(longer)
if ebird:
    longer = stand_in.dataset(birds, further=read_names(ebird)[:most])
    title = "Birds, eBird" + ", stitched" * (stand_in.backbone != run.backbone)
    lists[title] = zero_shot_scores(longer)
if clip:
    lists["Real CLIP, LVIS"] = zero_shot_scores(Dataset(clip, None))
lists["Gaussians, 16 dimensions"] = gaussian_scores(16, 0.15)
results = pd.DataFrame(row for title in lists for row in hide_names(title, *lists[title]))

# Open names that are a WordNet synonym of a class, or that end in its name, as "red fox" does.
scores, label, classes, others = next(iter(lists.values()))
keys = {key(main.names[column]) for column in classes}
synonyms = {key(lemmas[0]) for lemmas in synsets() if keys.intersection(map(key, lemmas))}


def is_related(name):
    words = name.split()
    return key(name) in synonyms or any(key("".join(words[i:])) in keys for i in range(len(words)))


unrelated = [column for column in others if not is_related(main.names[column])]

# %% tags=["remove-input"]
from vocabscale.lab import plots
from vocabscale.lab.report import Page, note, quote
from vocabscale.lab.verdicts import claim

page, tenfold = Page(run), results[results.reach == 10]
mean = tenfold.groupby("data", sort=False).mean()
page.answer(
    f"From a tenth of the names, the forecast is off by {mean.error.min():.1f} to "
    f"{mean.error.max():.1f} points, depending on the data. Its 90% interval holds the truth in "
    f"{tenfold.covered.mean():.0f}% of draws, and is {mean.width.min():.0f} to "
    f"{mean.width.max():.0f} points wide."
)
note(error=mean.error.mean(), worst_error=mean.error.max(), covered=tenfold.covered.mean())
if clip:
    note(**{"real-clip-lvis.error": mean.error["Real CLIP, LVIS"]})
about = (
    f"Zero-shot, on test images. Backbone: {run.backbone}, unless the row names another model. "
    f"Means over {draws} draws of the names at hand, from seed {run.seed}."
)

# %% [markdown]
# ## The method
#
# Up to the $n$ open names at hand, the mean accuracy at any size is [exact](../book/law.md). Take the images that are right among the targets, and let $S(N)$ be the share of them that is still right among $N$ open names. `vocabscale forecast` continues that share as
#
# $$S(N) = \Phi\big(z - s \log(N / n)\big),$$
#
# where $\Phi$ is the normal distribution function and $\Phi(z) = S(n)$. The curve has nearly this form if an image's chance of being beaten by a random name is log-normal over the images. The slope $s$ is measured from $n/2$ names to $n$. To let near misses count too, it is averaged over seven small shifts of the open scores.
#
# The 90% interval is over lists of names like those at hand, for these images. It allows for three things: the fall at hand may be the work of a few names; the line may bend; and the further names may hold a synonym that takes a whole class. The last makes it wide for a classifier with few classes.
#
# The form of the curve, the shifts and the interval's three constants were chosen on training images (five datasets on the stitched model, and CIFAR-100 and Birds among their own names on SigLIP) and on Gaussians of 4, 8 and 32 to 256 dimensions. Real CLIP, eBird's names, WordNet's names on SigLIP and 16 dimensions had no part in that. "Birds, own names" below differs from a set that was used only in its images.
#
# ## Hide nine names in ten
#
# All classes with images are the target. We forecast the accuracy among all open names from a random tenth of them, and compare it with the truth. Two other forecasts serve as rivals. One fits an *exponential tail* to each image's highest open scores. The other is a *power law*, a straight line through the last decade of the log-log curve.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "One draw of a tenth of the names. The band is the forecast's 90% interval."}, "image": {"alt": "Accuracy against the number of open names, with three forecasts that start at a tenth of the names."}}
whole, size = threats(scores, label, classes, others), len(others)
at_hand = np.random.default_rng(run.seed).permutation(others)[: round(size / 10)]
seen, rows = threats(scores, label, classes, at_hand), []
for n in np.geomspace(max(1, size / 100), size, 13).round().astype(int).tolist():
    rows.append(("Zero-shot, the truth", n, *[whole.exact(n)] * 3))
for n in np.geomspace(seen.size, size, 7).round().astype(int).tolist():
    rows.append(("Forecast", n, *seen.forecast(n)))
    rows.append(("Exponential tail", n, *[exponential_tail(seen, n)] * 3))
    rows.append(("Power law", n, *[power_law(seen, n)] * 3))
curves = pd.DataFrame(rows, columns=["method", "names", "accuracy", "low", "high"])
plots.lines(curves, "names", "accuracy", "Open names", log=True, band="range")

# %% tags=["remove-input"]
page.say(
    f"The figure has {quote(main.title)} with WordNet's names, on {run.backbone}, zero-shot, with seed {run.seed}."
)
columns = ["names", "at hand", "truth", "forecast", "width", "covered", "supported"]
page.show(
    mean[columns].astype({"names": int}).reset_index().rename(columns=str.capitalize),
    "At hand is the accuracy among the tenth. Width is the interval's, in points. Covered is the "
    "percentage of draws whose interval holds the truth, and Supported that of draws whose result "
    f"carries no caution. {about}",
)
errors = tenfold.drop(columns="forecast").rename(columns={"error": "forecast"})
errors = errors.groupby("data", sort=False)[["forecast", "exponential tail", "power law"]]
cells = errors.mean().map("{:.1f}".format) + errors.std().map(" ± {:.1f}".format)
least = errors.mean().eq(errors.mean().min(axis=1), axis=0).rename(columns=str.capitalize)
cells = cells.reset_index().rename(columns=str.capitalize)
page.show(
    cells,
    f"Absolute error in points, ± its standard deviation; the least is in bold. {about}",
    strong=least.reset_index(drop=True).reindex(columns=cells.columns, fill_value=False),
)
for rival in ("exponential tail", "power law"):
    wins = [f"*{quote(title)}*" for title in mean.index[mean[rival] < mean.error]]
    page.say(
        f"The {rival} beats the forecast on {len(wins)} of the {len(mean)} lists"
        + (f": {'; '.join(wins)}. " if wins else ". ")
        + f"At its worst it is off by {mean[rival].max():.1f} points, where the forecast's worst "
        f"is {mean.error.max():.1f}."
    )

# %% [markdown]
# The exponential tail varies less from draw to draw, but it is right only where the scores have that tail. It is far too steep where they are bounded, as with few dimensions. `vocabscale forecast` gives up some precision so as not to depend on that.
#
# eBird's names and the real CLIP embeddings are not shipped, so those rows need the parameters `ebird` and `clip`. All draws of a row share one list and one truth, so a row can miss in most of its draws at once.
#
# ## When the names at hand are not enough
#
# The *reach* is the size of the forecast divided by the number of names at hand. A result carries a `caution` if its interval is 10 points wide or more, if the reach is over 30, or if no name at hand takes an image. No caution can tell that the further names will be of another kind, such as breeds of your classes after a list of common nouns.

# %% tags=["remove-input"]
long_lists = results[results.data.isin(results.data[results.reach != 10])]
by_reach = long_lists.groupby("reach")[["error", "width", "covered", "supported"]].mean()
page.show(
    by_reach.reset_index().rename(columns=str.capitalize),
    f"Pooled over the lists of {100 * FEWEST} names or more. {about}",
)
trusted = results[results.supported > 0]
if len(trusted):
    page.say(
        f"Of all {len(results)} forecasts on this page, {len(trusted)} carry no caution. Their "
        f"mean error is {trusted.error.mean():.1f} points, and {trusted.covered.mean():.0f}% of "
        "their intervals hold the truth."
    )

# %% [markdown]
# ## Which names cost the most?
#
# Each lost image is shared equally among the names that beat it, so the points of all names add up to the whole drop.

# %% tags=["remove-input"]
costs = whole.costliest([main.names[column] for column in (*classes, *others)], 8)
page.show(
    pd.DataFrame(
        [(cost["name"], cost["points"], cost["takes_from"][0]) for cost in costs],
        columns=["Name", "Points", "Mostly from"],
    ),
    f"{main.title} among {size:,} of WordNet's names. Backbone: {run.backbone}, zero-shot.",
    decimals=2,
)
without = threats(scores, label, classes, unrelated).exact(len(unrelated))
page.say(
    "A name that takes an image is not always a mistake: it may be another word for the class, or "
    f"a kind of it. Accuracy falls from {whole.exact(0):.1f}% among the classes alone to "
    f"{whole.exact(size):.1f}% with all names. Without the {size - len(unrelated):,} names that "
    f"WordNet lists as a synonym of a class, or that end in a class's name, it is {without:.1f}%. "
    "That rule misses kinds with a name of their own, such as a breed, so it understates their "
    "share."
)

# %% [markdown]
# ## Verdict

# %% tags=["remove-input"]
named = {"stitched": stand_in.backbone, "CLIP": "CLIP", "Gaussians": "none"}
covers = "At ten times the names, the interval holds the truth (% of draws)"
claims = [claim("covered", covers, "90", tenfold.covered, above=80, model="several")]
for title, part in tenfold.groupby("data", sort=False):
    error, width = f"{title}: the error is small", f"{title}: the interval is narrow"
    on = {"model": next((model for word, model in named.items() if word in title), "")}
    claims.append(claim(f"error_{key(title)}", error, "2.5 points", part.error, below=2.5, **on))
    claims.append(claim(f"width_{key(title)}", width, "10 points", part.width, below=10, **on))
page.verdicts(*claims, source="Our aim")

# %% [markdown]
# Data: CIFAR-100 (Krizhevsky 2009), WordNet's names as ImageNet-21k lists them, Birds (Gerald Piosenka), and the eBird/Clements taxonomy (Cornell Lab of Ornithology). The real CLIP embeddings (ViT-B/32) are of ImageNet images, from bunnieslala/IMAS, and of LVIS names, from facebookresearch/Detic.
