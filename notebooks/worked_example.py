# %% [markdown]
# # What do the metrics say of six images?
#
# Three blocks of two names, one image for each name, and made-up scores. The pets are the target. With two other blocks there are only two orders, so everything can be checked by eye.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value

# %% tags=["hide-input"]
import pandas as pd
import torch

from vocabscale.lab import report
from vocabscale.lab.run import Run
from vocabscale.metrics.openness import Blocks, accuracy, openness

run = Run(preset)  # every preset gives the same example

# %%
names = ["cat", "dog", "fox", "wolf", "bus", "car"]
group, label = torch.tensor([0, 0, 1, 1, 2, 2]), torch.arange(6)
scores = torch.tensor(
    [
        [9, 4, 6, 3, 0, 1],
        [3, 7, 5, 8, 1, 0],
        [8, 5, 7, 4, 0, 0],
        [2, 6, 5, 9, 1, 0],
        [0, 1, 0, 0, 8, 6],
        [1, 0, 0, 1, 5, 9],
    ]
)
report.show(
    pd.DataFrame(scores, index=[f"a photo of a {name}" for name in names], columns=names),
    key="scores",
)

# %% [markdown]
# ## The slow way
#
# Classify anew at each step of both orders. Stability looks at the two pets' images, and extensibility at the images of every name present.

# %%
rows = {}
for step, present in {
    "pets": [0, 1],
    "pets, wild": [0, 1, 2, 3],
    "pets, vehicles": [0, 1, 4, 5],
    "all": [0, 1, 2, 3, 4, 5],
}.items():
    part = scores[present][:, present].float()
    rows[step] = {
        "stability": accuracy(part[:2], label[:2]),
        "extensibility": accuracy(part, label[: len(present)]),
    }
report.show(pd.DataFrame(rows).T)

# %% [markdown]
# ## The exact way
#
# The middle two rows are equally likely, so their mean is the curve's middle point. The [closed form](../book/law.md) gets it without trying any order.

# %%
blocks = Blocks.of(scores.float(), label, group)
exact = pd.DataFrame({"stability": blocks.stability(0), "extensibility": blocks.extensibility(0)})
report.show(exact.rename_axis("blocks added"))
report.note(**openness(scores.float(), label, group))

# %% [markdown]
# Acc-C is the first point, {glue:text}`acc_c`. Acc-S is the mean of the other two points of stability, {glue:text}`acc_s`, or {glue:text}`acc_s_eq3` with the first included. Acc-E is the mean of all three points of extensibility, {glue:text}`acc_e`.
