# %% [markdown]
# # Can a classifier stay right as its list of names grows?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
dataset = None  # a name, a folder or an embeddings file
targets = None  # how many of its classes are shipped
draws = None  # how many random draws of them
shots = None  # training images for each class
seed = 0
max_drop = None  # the accepted drop, in points; by default the margin is that of `tune`
ebird = None  # a label file, such as eBird's taxonomy, whose names arrive in place of WordNet's
strangers = None  # a dataset whose images fit none of the names
synsets = None  # how many of ImageNet-1k's odd-numbered synsets test the synonym finder
data = None  # the folder that holds the datasets
device = None  # cpu, cuda ...; by default CUDA if there is one
results = None  # the folder for new fits; by default one in the cache
export = None  # a folder in which to write the tables and figures

# %% tags=["fits"]
import logging
from dataclasses import replace

import numpy as np
import pandas as pd

import vocabscale
from vocablab.data import suite
from vocablab.data.datasets import Dataset
from vocablab.data.sources import shipped
from vocablab.fitting.fits import measured
from vocablab.parameters import read
from vocablab.fitting.promises import synonym_counts
from vocablab.data.tasks import Task
from vocabtool.files.embeddings import Embeddings
from vocabtool.files.names import read_names

logging.getLogger("vocabscale").setLevel(logging.ERROR)
given = read(globals(), max_drop=0.0, ebird=None, strangers="dtd", synsets=150)
birds = next(suite.datasets(given, suite.FIRST, ["birds150"]))
if given.ebird or (given.preset != "smoke" and shipped("wordnet", birds.origin or "").exists()):
    birds = replace(
        birds, further=tuple(read_names(given.ebird or shipped("wordnet", birds.origin)))
    )
synonyms = None
if birds.backbone and given.preset != "smoke":
    synonyms = measured(given, synonym_counts, backbone=birds.backbone, count=given.synsets)


# %% tags=["fits"]
def file(columns, image, label):
    """What `encode` would write for these names and images."""
    names, text = [birds.names[c] for c in columns], birds.text[columns].numpy()
    return Embeddings(np.asarray(image), np.asarray(label), text, names, scale=problem.scale)


def follow(rng):
    """Each way's figures after each batch, each batch's cost, and the last classifiers."""
    own = np.isin(problem.label, rng.choice(problem.targets, size, replace=False))
    first = file(birds.classes, problem.feature[own], problem.label[own])
    later = rng.permutation(np.setdiff1d(birds.columns, birds.classes))
    near, far = (
        later[later < len(birds.embeddings.names)],
        later[later >= len(birds.embeddings.names)],
    )
    batches = [near, *np.split(far, [len(far) // 5])] if len(far) else np.array_split(near, 3)
    tuned = vocabscale.tune(first, max_drop=given.max_drop or None, device=given.device)
    plain = vocabscale.tune(first, method="zero-shot", device=given.device)
    ways, rows, costs = {"Zero-shot": plain, "Left alone": tuned, "Updated": tuned}, [], []
    for batch in [None, *(file(columns, [], []) for columns in batches if len(columns))]:
        if batch:
            before = ways["Updated"]
            ways = {way: classifier.with_names(batch) for way, classifier in ways.items()}
            on_tests = vocabscale.check(before, batch, images=images)
            checked = (
                vocabscale.check(before, batch)["drop"],
                on_tests["drop"],
                on_tests["open_drop"],
            )
            costs.append((len(ways["Updated"].names), *checked))
            ways["Updated"] = vocabscale.update(before, vocabulary=batch)
        for way, classifier in ways.items():
            figures = vocabscale.evaluate(classifier, images)
            rows.append(figures | {"method": way})
    columns = ["Names", "By check", "On test images", "Open classes"]
    return pd.DataFrame(rows), pd.DataFrame(costs, columns=columns), ways | {"First": tuned}


whole = Task(replace(birds, device="cpu"), [birds.classes], "all", given.seed, given.shots or 16)
problem, tests = whole.load()
images = file(birds.classes, tests.feature, tests.label)
size = max(1, min(given.targets or 25, problem.targets // 2))
stories = [follow(np.random.default_rng(given.seed + draw)) for draw in range(given.groups or 3)]

# %% tags=["remove-input"]
from vocablab.showing import plots
from vocablab.showing.report import LABELS, Page, quote, short

page, last = Page(given), [ways for *_, ways in stories]
rows, costs = (pd.concat([story[part] for story in stories]) for part in (0, 1))
figures = ["acc_universe", "acc_open", "capture"]
mean, few, many = (
    rows.groupby(["names", "method"])[figures].mean(),
    rows.names.min(),
    rows.names.max(),
)
start, alone, updated = (
    mean.loc[at] for at in [(few, "Updated"), (many, "Left alone"), (many, "Updated")]
)
page.answer(
    f"As its list grows from {few:,} names to {many:,}, a classifier of {size} classes that is left alone goes from {start.acc_universe:.1f}% to {alone.acc_universe:.1f}% on them. "
    f"Updated, it ends at {updated.acc_universe:.1f}%, with a capture of {updated.capture:.1f}% against {alone.capture:.1f}%. Zero-shot ends at {mean.acc_universe[many, 'Zero-shot']:.1f}%."
)
facts = (
    f"Model: {short(birds.origin)}. Data: {birds.title}. Means over {len(stories)} draws of {size} classes, "
    f"from seed {given.seed}, with {len(last[0]['Updated'].shots) // size} shots each."
)
page.remark(
    "The classes are birds, and the dataset's other birds are the first open names. Three batches then arrive: further birds' names, a fifth of WordNet's nouns, and the rest of those."
)

# %% [markdown]
# An {term}`open name` competes for every image but has no photos to tune on. The classifier is the default, [gated](which_method.ipynb), and its {term}`margin` is set for the names that it ships with. *Left alone*, each batch of new names is appended and nothing more is done. *Updated*, each batch goes through [`update`](../book/own_data.md#when-the-list-of-names-grows), which tunes again on the saved features of the training photos. Both are scored on test images, for accuracy on their own classes and for {term}`capture`, the share of other classes' images that get one of their classes' names.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Accuracy on the classes among all names, and capture, as the batches of names arrive. Bands are one standard deviation over the draws of the classes. The table's note describes the data."}, "image": {"alt": "Two panels against the number of names: accuracy and capture of zero-shot, of a classifier that is left alone, and of one that is updated."}}
long = rows.rename(columns=LABELS).melt(["method", "names"], ["Among all names", "Capture"])
page.plot(plots.lines(long, "names", "value", "Names", "%", col="variable", band="sd", log=True))

# %% tags=["remove-input"]
ends = mean.loc[[few, many]].reset_index().rename(columns=lambda c: LABELS.get(c, c.capitalize()))
page.show(ends, f"Before the first batch and after the last. {facts}")

# %% [markdown]
# ## Before a batch: `check`
#
# `check` needs no test images. It scores each training photo by a fit that did not see it, and counts those that the new names would take. Here its figure stands beside the cost that the test images then show. What the open classes lose it can see only if it is given their images.

# %% tags=["remove-input"]
page.show(costs.groupby("Names", as_index=False).mean(), f"Each batch's cost in points. {facts}")

# %% [markdown]
# ## Who takes the images: `audit`
#
# `audit` ranks the names by the accuracy that they take. A name that is another word for a class should become an [alias](../book/own_data.md#synonyms), since no margin can tell the two apart. We declare none here, so the figures above count such an answer as wrong.

# %% tags=["remove-input"]
found = vocabscale.audit(last[0]["Left alone"])
worst = [[cost["takes_from"][0], cost["name"], cost["points"]] for cost in found["costliest"][:5]]
worst = [[*row, "yes" if row[:2] in found["synonyms"] else "no"] for row in worst]
page.show(
    pd.DataFrame(worst, columns=["Class", "Taken by", "Points", "Flagged as a synonym"]),
    "The costliest names for the first draw's classifier, left alone, after the last batch.",
)
if synonyms is not None:
    names, flagged, true, hits = synonyms.iloc[0]
    page.say(
        "The list of synonyms has plurals, and names whose embeddings are unusually close to a class's. WordNet gives a test of it, since each ImageNet class has a set of names with one meaning. "
        f"Among the {names} names of {given.synsets} classes that had no part in choosing its thresholds, on {quote(short(birds.origin))}, it flags {flagged} pairs. "
        f"Of those, {hits} are synonyms in WordNet, which has {true} such pairs; many of its synonyms are Latin names or rare words."
    )

# %% [markdown]
# ## None of these
#
# A classifier has a best name for any image. `predict --reject P` gives none to an image that fits its best name worse than all but P percent of the training photos fit theirs. That promises a rate for the classifier's own classes only. The table also has the dataset's other classes, whose names are in the list, and strangers from another dataset. Among thousands of nouns a stranger often does fit a name, so it has the first list as well as the last.

# %% tags=["remove-input"]
rejected = []
for ways in last:
    for model in (ways["First"], ways["Updated"]):
        own = np.isin(np.array(images.names)[images.label], model.names[:size])
        kinds = {"Own classes": images.image[own], "Open classes": images.image[~own][::4]}
        if birds.backbone:
            other = Dataset(given.strangers, birds.backbone, given.data, given.device)
            kinds["Strangers"] = other.embeddings.image[::4]
        for rate in [rate for rate in (5, 10) if rate * len(model.shots.burst.unique()) >= 100]:
            row = {"Names": len(model.names), "--reject": rate}
            for kind, image in kinds.items():
                row[kind] = 100 * np.mean(
                    [not p["name"] for p in model.predict(image, reject=rate)]
                )
            rejected.append(row)
if rejected:
    page.show(
        pd.DataFrame(rejected).groupby(["Names", "--reject"], as_index=False).mean(),
        f"Percentages of images rejected. {facts}"
        + f" The strangers are of {given.strangers}." * bool(birds.backbone),
    )
page.credits(birds.title, *[given.strangers, "wordnet"] * bool(birds.backbone))

# %% [markdown]
# The rate holds for images that are drawn like the training photos. Where the test images are easier, fewer of them are rejected, and `check` overstates a cost.
