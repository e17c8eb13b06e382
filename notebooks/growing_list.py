# %% [markdown]
# # Can a classifier stay right as its list of names grows?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
shots = None  # training images for each class
dataset = None  # a name, a folder or an embeddings file
targets = None  # how many of its classes are shipped
draws = None  # how many random draws of them
max_drop = None  # the accepted drop, in points; by default that of `tune`
ebird = None  # eBird's taxonomy as a CSV file; by default names/ebird.csv in `data`, if it is there
siglip = None  # a further embeddings file, of SigLIP or any other model, to follow too
strangers = None  # a dataset whose images fit none of the names
synsets = None  # how many of ImageNet-1k's odd-numbered synsets test the synonym finder
device = None  # cpu, cuda ...; by default CUDA if there is one
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
import logging
from dataclasses import replace

import numpy as np
import pandas as pd

import vocabscale
from vocabscale.data.embeddings import Embeddings
from vocabscale.data.names import read_names
from vocabscale.lab.datasets import Dataset
from vocabscale.lab.report import short
from vocabscale.lab.run import Run

logging.getLogger("vocabscale").setLevel(logging.ERROR)
run = Run(globals())
ebird = run.external(ebird, "names/ebird.csv")
dataset = run.choose("dataset", dataset, "birds150", paper="birds525")
birds = run.dataset(dataset)
longer = run.stand_in().dataset(dataset, further=read_names(ebird))
targets = min(run.choose("targets", targets, 25, smoke=8), len(birds.classes) // 2)
draws = run.choose("draws", draws, 3, full=10, smoke=1)
max_drop = run.choose("max_drop", max_drop, 5.0) if max_drop else None
options = {"max_drop": max_drop, "device": run.given.device}


# %% tags=["fits"]
def plan(birds, rng):
    """What `encode` would write: the training images with the first names, and three batches."""
    data, text = birds.embeddings, birds.text.numpy()

    def file(columns, rows):
        label = np.searchsorted(columns, data.train_label[rows])
        names = [birds.names[column] for column in columns]
        return Embeddings(data.train_image[rows], label, text[columns], names, scale=data.scale)

    classes = rng.choice(birds.classes, targets, replace=False)
    rows = [i for c in classes for i in np.flatnonzero(data.train_label == c)[: run.given.shots]]
    later = rng.permutation(np.setdiff1d(birds.columns, birds.classes))
    own, more = later[later < len(data.names)], later[later >= len(data.names)]
    batches = [own, *np.split(more, [len(more) // 5])] if len(more) else np.array_split(own, 3)
    return file(birds.classes, rows), [file(batch, []) for batch in batches]


def test_images(birds):
    data = birds.embeddings
    used = np.isin(data.label, birds.classes)
    return replace(data, image=data.image[used], label=data.label[used])


# %% tags=["fits"]
def follow(birds):
    """Each way's figures after each batch, each batch's cost, and each draw's last classifiers."""
    rows, costs, last, images = [], [], [], test_images(birds)
    for draw in range(draws):
        first, batches = plan(birds, np.random.default_rng(run.seed + draw))
        shipped = vocabscale.tune(first, **options)
        plain = vocabscale.tune(first, method="zero-shot", device=run.given.device)
        ways = {"Zero-shot": plain, "Left alone": shipped, "Updated": shipped}
        for batch in [None, *batches]:
            if batch:
                before = ways["Updated"]
                ways = {way: classifier.with_names(batch) for way, classifier in ways.items()}
                after = vocabscale.evaluate(ways["Updated"], images)
                cost = {"check": vocabscale.check(before, batch)["drop"]}
                cost["test"] = rows[-1]["acc_universe"] - after["acc_universe"]
                costs.append({"names": len(ways["Updated"].names)} | cost)
                ways["Updated"] = vocabscale.update(before, vocabulary=batch)
            for way, classifier in ways.items():
                figures = vocabscale.evaluate(classifier, images)
                rows.append({"method": way, "names": len(classifier.names)} | figures)
        last.append(ways)
    return pd.DataFrame(rows), pd.DataFrame(costs), last


# Where both have one backbone, the longer list takes the place of the shorter.
sources = {short(each.backbone): each for each in ([birds, longer] if ebird else [birds])}
sources |= {"your file": Dataset(siglip, None)} if siglip else {}
stories = {name: (source, *follow(source)) for name, source in sources.items()}

# %% tags=["remove-input"]
from vocabscale.lab import plots
from vocabscale.lab.report import Page, note, quote

page = Page(run)
results, costs = (
    pd.concat(story[part].assign(backbone=name) for name, story in stories.items())
    for part in (1, 2)
)
results["drop"] = results.acc_c - results.acc_universe
sentences, facts = [], f"Draws of {targets} classes: {draws}."
for name, (source, rows, _, last) in stories.items():
    mean = rows.groupby(["names", "method"])[["acc_universe", "capture"]].mean()
    few, many = rows.names.min(), rows.names.max()
    start, alone = mean.loc[few, "Updated"], mean.loc[many, "Left alone"]
    updated = mean.loc[many, "Updated"]
    sentences.append(
        f"On {quote(name)}, from {few:,} names to {many:,}, a classifier that is left alone goes "
        f"from {start.acc_universe:.1f}% to {alone.acc_universe:.1f}%. Updated, it ends at "
        f"{updated.acc_universe:.1f}%, with a capture of {updated.capture:.1f}% against "
        f"{alone.capture:.1f}%."
    )
    shots_each = len(last[0]["Updated"]._shots) // targets
    facts += f" {name}: {source.title}, {shots_each} training images a class."
page.answer(" ".join(sentences))

later = "thirds of the dataset's other names"
if ebird:
    later += (
        f", except on {quote(short(longer.backbone))}, where they are all of those, "
        "a fifth of eBird's names, and the rest of eBird's"
    )
else:
    later += (
        ". **eBird's names are left out**, since they do not ship with the book; "
        "give their CSV file as the parameter `ebird`"
    )
page.say(
    f"We ship a classifier for {targets} classes of {quote(birds.title)}, with the dataset's other "
    f"classes as open names. Three batches of names then arrive: {later}."
)
page.remark("No backbone on this page is the papers' model.")

# %% [markdown]
# An *open name* competes for every image but has no photos to tune on. The classifier is the default, [gated](which_method.ipynb), and its [margin](guarantee.ipynb) is set for the names that it ships with. We compare two ways to keep it. *Left alone*, each batch is appended and nothing more is done. *Updated*, each batch goes through [`update`](../book/own_data.md#when-the-list-of-names-grows), which tunes again on the saved features of the training photos. Both are scored on test images, for accuracy on their own classes and for *capture*, the share of other classes' images that get one of their classes' names.
#
# The published run uses Gerald Piosenka's Birds, and the eBird/Clements taxonomy of the Cornell Lab of Ornithology.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Accuracy among all names, and capture, as three batches of names arrive. Bands are one standard deviation over the draws of the classes. The table's note describes the data."}, "image": {"alt": "For each backbone, two panels against the number of names: accuracy and capture of zero-shot, of a classifier that is left alone, and of one that is updated."}}
titles = {"acc_universe": "accuracy", "capture": "capture"}
long = results.rename(columns=titles).melt(["backbone", "method", "names"], list(titles.values()))
plots.lines(long, "names", "value", "Names", "%", row="backbone", col="variable", band="sd")


# %% tags=["remove-input"]
def spread(frame, by, columns):
    """Means and standard deviations over the draws, under new headings."""
    cells = frame.groupby(by, sort=False)[list(columns)].agg(
        lambda x: f"{x.mean():.1f}" + (f" ± {x.std():.1f}" if len(x) > 1 else "")
    )
    return cells.reset_index().rename(columns=columns | {name: name.capitalize() for name in by})


caption = f"Mean ± standard deviation over the draws. {facts}"
columns = {"acc_universe": "Among all names", "drop": "Drop", "capture": "Capture"}
ends = results[results.names == results.groupby("backbone").names.transform("max")]
page.show(spread(ends, ["backbone", "names", "method"], columns), caption)
page.say(
    "These are the figures after the last batch. The drop is the accuracy among the classes alone "
    "less that among all names, and the margin aims to keep it within "
    f"{last[0]['Updated'].settings['max_drop']:g} points on average."
)
if ebird:
    page.remark(
        "The stitched model hardly knows the names of birds, as its zero-shot accuracy shows. So "
        "new names seldom outscore a class that has photos, and its two curves nearly coincide."
    )

# %% [markdown]
# ## Before a batch: `check`
#
# `check` needs no test images. It scores each training photo by a fit that did not see it, and counts those that the new names would take. Here its figure stands beside the cost that the test images then show.

# %% tags=["remove-input"]
columns = {"check": "Cost by check", "test": "Cost on test images"}
page.show(spread(costs, ["backbone", "names"], columns), f"Points of accuracy. {caption}")
error = (costs.check - costs.test).abs()
page.say(
    f"The two differ by {error.mean():.1f} points on average, and by {error.max():.1f} at most."
)

# %% [markdown]
# ## Who takes the images: `audit`
#
# `audit` ranks the names by the accuracy that they take. A name that is another word for a class should become an [alias](../book/own_data.md#synonyms), since no margin can tell the two apart. We declare no aliases here, so the figures above count such an answer as wrong.

# %% tags=["remove-input"]
worst = []
for name, (*_, last) in stories.items():
    found = vocabscale.audit(last[0]["Left alone"])
    for cost in found["costliest"][:4]:
        pair = [cost["takes_from"][0], cost["name"]]
        worst.append((name, *pair, cost["points"], "yes" if pair in found["synonyms"] else "no"))
page.show(
    pd.DataFrame(
        worst, columns=["Backbone", "Class", "Taken by", "Points", "Flagged as a synonym"]
    ),
    "The costliest names for the first draw's classifier, left alone, after the last batch.",
)

# %% [markdown]
# ### How good is the list of synonyms?
#
# The finder flags plurals, and names whose text embeddings are unusually close to a class's. WordNet gives a test of it: each ImageNet class is a *synset*, a set of names with one meaning. We take each synset's first name as a class, and all other names as open names. *Precision* is the share of flagged pairs that share a synset, and *recall* the share of such pairs that are flagged. The finder's two thresholds were chosen on the even-numbered synsets with the stitched model, and these are the odd-numbered ones.

# %% tags=["remove-input"]
from vocabscale import wordnet
from vocabscale.classifier.synonyms import synonyms
from vocabscale.data.features import prompt_words
from vocabscale.data.names import distinct, key
from vocabscale.data.shipped import name_embeddings

if birds.model:
    sets = wordnet.synsets("imagenet-1k")[1::2][: run.choose("synsets", synsets, 500, smoke=30)]
    heads = distinct(names[0] for names in sets)
    words = heads + distinct((name for names in sets for name in names), heads)
    vectors = name_embeddings(birds.model, prompt_words(birds.model, words))
    pairs = {frozenset(key(words[i]) for i in p) for p in synonyms(words, vectors, len(heads))}
    true = {frozenset(map(key, (names[0], name))) for names in sets for name in names}
    true = {pair for pair in true if len(pair) == 2}
    hits = len(pairs & true)
    precision, recall = 100 * hits / max(len(pairs), 1), 100 * hits / len(true)
    note(synonym_precision=precision, synonym_recall=recall)
    page.say(
        f"On {quote(short(birds.model.name))}, among {len(words):,} names of {len(sets)} synsets it flags {len(pairs)} pairs. Its "
        f"precision is {precision:.1f}%, and its recall {recall:.1f}% of {len(true)} pairs. Many of "
        "WordNet's synonyms are Latin names or rare words, which a model may not know."
    )
else:
    page.say("This is left out: it needs the text encoder, so give the parameter `backbone`.")

# %% [markdown]
# ## None of these
#
# A classifier has a best name for any image. `predict --reject P` gives no name to an image whose best score is among the lowest P percent of the held-out training photos'. That promises a rate for the classifier's own classes only. The table also has the dataset's other classes, whose names are in the list, and strangers from another dataset, which fit no name. All are scored by the last updated classifier.

# %% tags=["remove-input"]
import torch

others = {name: run.choose("strangers", strangers, "cifar100") for name in stories}
others["your file"] = None
rejected, easier = [], []
for name, (source, rows, _, last) in stories.items():
    images = test_images(source)
    other = others[name] and Dataset(others[name], source.backbone, source.root).embeddings.image
    for model in (ways["Updated"] for ways in last):
        own = np.isin(np.array(images.names)[images.label], model.names[:targets])
        kinds = {"own": images.image[own], "open": images.image[~own], "other": other}
        best = {
            kind: model._logits(torch.as_tensor(image, device=model._encoder.device)).amax(1)
            for kind, image in kinds.items()
            if image is not None
        }
        for rate in [rate for rate in (1, 5, 10) if rate * (len(model._shots) + 1) >= 100]:
            least = model._least_fit(rate)
            shares = {kind: 100 * float((b < least).float().mean()) for kind, b in best.items()}
            rejected.append({"backbone": name, "reject": rate} | shares)
    held = np.mean([vocabscale.audit(ways["Updated"])["acc_c"] for ways in last])
    tested = rows[rows.method == "Updated"].acc_c.mean()
    easier.append(f"{held:.1f}% against {tested:.1f}% on {quote(name)}")
columns = {"own": "Own classes", "open": "Open classes", "other": "Strangers"}
rejected = pd.DataFrame(rejected, columns=["backbone", "reject", *columns])
page.show(
    spread(rejected, ["backbone", "reject"], columns),
    f"Percentages of images rejected. The strangers are {strangers or 'cifar100'}. {caption}",
)
page.say(
    "The rate holds for images that are drawn like the training photos. Where the test images are "
    "easier, fewer of them are rejected, and `check` overstates a cost. Among the classes alone, "
    f"held-out training photos and test images score {', and '.join(easier)}."
)

# %% [markdown]
# ## The code
#
# The loop below is the whole story in Python. On the command line, one turn of it is:
#
# ```bash
# vocabscale check birds --vocabulary batch.txt --max-drop 2 ||
#     vocabscale audit birds --vocabulary batch.txt
# vocabscale update birds --vocabulary batch.txt --out birds
# ```
