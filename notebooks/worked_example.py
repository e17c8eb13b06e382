# %% [markdown]
# # What do the metrics say of six images?
#
# This page computes [the metrics](../book/metrics.md) twice, first by trying every order of the groups and then with the package, and checks that the two agree. The example is small enough to follow by eye: three groups of two names, one image of each name, and made-up scores. The pets are the target.

# %% tags=["parameters"]
preset = "book"  # every preset gives the same example

# %%
import itertools
import json

import pandas as pd
import torch
from IPython.display import HTML
from myst_nb import glue

from vocablab.showing import note
from vocabscale import openness

# %% [markdown]
# ## The scores
#
# Each row is an image and each column is a name, so the diagonal holds the scores of the true names.

# %%
groups = {"pets": ["cat", "dog"], "wild": ["fox", "wolf"], "vehicles": ["bus", "car"]}
names = [name for members in groups.values() for name in members]
rows = [
    [9, 4, 6, 3, 0, 1],
    [3, 7, 5, 8, 1, 0],
    [8, 5, 7, 4, 0, 0],
    [2, 6, 5, 9, 1, 0],
    [0, 1, 0, 0, 8, 6],
    [1, 0, 0, 1, 5, 9],
]
scores = pd.DataFrame(rows, index=names, columns=names)

# %% tags=["remove-input"]
# In the built book, score-table.js adds the switches to this table.
group_of = json.dumps([group for group, members in groups.items() for _ in members])
table = scores.rename_axis(columns="image").to_html()
glue("scores", HTML(f"<div class='score-table' data-groups='{group_of}'>{table}</div>"))

# %% [markdown]
# ## Trying every order
#
# An image is right if its true name has the highest score in the vocabulary.


# %%
def accuracy(images, vocabulary):
    winners = scores.loc[images, vocabulary].idxmax(axis="columns")
    return 100 * (winners == winners.index).mean()


# %% [markdown]
# The two other groups can join in two orders. At each step, stability tests the two pets' images, and extensibility tests the image of every name that is present.

# %%
steps = []
for order in itertools.permutations(["wild", "vehicles"]):
    for t in range(3):
        present = ["pets", *order[:t]]
        vocabulary = [name for group in present for name in groups[group]]
        stable, extended = accuracy(groups["pets"], vocabulary), accuracy(vocabulary, vocabulary)
        steps.append([", ".join(present), t, stable, extended])
steps = pd.DataFrame(steps, columns=["Groups present", "Step", "Stability", "Extensibility"])
HTML(steps.round(1).to_html(index=False))

# %% [markdown]
# The mean over the two orders gives the curves. Acc-C is the first point of stability, Acc-S is the mean of its other points, and Acc-E is the mean of all points of extensibility. Capture is the share of the other four images that a pet's name wins.

# %%
curves = steps.groupby("Step")[["Stability", "Extensibility"]].mean()
winners = scores.drop(index=groups["pets"]).idxmax(axis="columns")
by_hand = {
    "acc_c": curves.Stability[0],
    "acc_s": curves.Stability[1:].mean(),
    "acc_e": curves.Extensibility.mean(),
    "capture": 100 * winners.isin(groups["pets"]).mean(),
}

# %% [markdown]
# ## The package's answer
#
# Twenty groups have far too many orders to try. The package uses [an exact formula](../book/law.md) instead, which needs only the scores, each image's true column and each column's group.

# %%
label, group = torch.arange(6), torch.tensor([0, 0, 1, 1, 2, 2])
exact = openness(torch.tensor(rows).float(), label, group, target=0)
assert all(abs(by_hand[metric] - exact[metric]) < 1e-9 for metric in by_hand)

both = pd.DataFrame([by_hand, exact], index=["Every order", "The formula"], columns=list(by_hand))
both.set_axis(["Acc-C", "Acc-S", "Acc-E", "Capture"], axis="columns").round(1)

# %% tags=["remove-cell"]
note(**by_hand, **{f"e_{t}": value for t, value in curves.Extensibility.items()})  # for the chapter
