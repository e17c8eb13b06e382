# %% [markdown]
# # Does the code still give the stored figures?

# %% tags=["parameters"]
groups = None  # how many groups of CIFAR-100 SVFT is fitted on
# shared: preset backbone seed data device workers scheduler results refit export

# %% tags=["fits"]
import tempfile

from vocablab.data import splits, suite
from vocablab.data.datasets import Dataset
from vocablab.data.miniature import miniature
from vocablab.fitting import named, read, tables
from vocablab.fitting.checks import EVERY, ONE_MODEL
from vocablab.fitting.fits import anew

given, scratch = read(globals()), tempfile.TemporaryDirectory()
groups = suite.main(given, names=["cifar100"], count=3)
folder = miniature(f"{scratch.name}/tints", ["ant", "bee", "cat", "dog"], 4, suffix=".bmp")
tints = splits.each_group(Dataset(str(folder), given.backbone[0], device=given.device), given.seed)
tints = suite.repeated(given, tints[:1], pixels=True)
small = [(tints, EVERY), ([splits.together(tints[0])], ONE_MODEL)]
published, *stored = tables(given, (groups, named("SVFT")), *small)

# %% tags=["remove-input"]
import pandas as pd

from vocablab.fitting.checks import agrees
from vocablab.showing import OPENNESS, Page

page, fresh = Page(given, "recompute"), anew(given, groups, named("SVFT"))
largest = (fresh[list(OPENNESS)] - published[list(OPENNESS)]).abs().max(axis=None)
page.answer(
    f"SVFT was just fitted again on {len(groups)} sets of targets, and its accuracies are within {largest:.1f} points of the stored ones.",
    fresh,
)

# %% [markdown]
# The other pages read stored fits, which are the saved results of earlier runs of a method. A stored fit is looked up by its data and its settings, and not by the code that computed it. So this page computes some of them again, and fails if they have changed. `make book` executes this page, which never replaces a stored fit.
#
# ## SVFT at its published size
#
# These are the first groups of CIFAR-100 from [the page on SVFT](svft.ipynb), tuned through CLIP's text tower. One test image of a group is worth a fifth of a point of accuracy. On a CPU with 32-bit numbers, the page fails if a new figure differs from the stored one by over half a point.

# %% tags=["remove-input"]
both = pd.concat([published.assign(fit="Stored"), fresh.assign(fit="Just now")])
both = both.sort_values("target", kind="stable")
page.table(both, "SVFT on each group, in percent.", by=["target", "fit"])
same_precision = fresh.tower[0] == published.tower[0]
assert largest <= 0.5 or not same_precision, "SVFT no longer gives its stored figures."

# %% [markdown]
# ## Every other method, in miniature
#
# Every method gets a miniature task whose images are tinted noise and whose names are arbitrary, and up to three steps of training. Accuracy is coarse on so few images, so the cross-entropy is compared too. A fit agrees if its accuracies are within 0.06 points and its losses within a thousandth. The project's tests plant bugs in the methods, and check that each bug exceeds those limits.

# %% tags=["remove-input"]
new = [anew(given, *request) for request in small]
old, new = (pd.concat(fits).drop_duplicates("method", ignore_index=True) for fits in (stored, new))
same = agrees(old, new)
table = {"Method": old.method, "Stored test loss": old.test_loss}
table["Agrees"] = same.map({True: "yes", False: "no"})
caption = f"One small fit of each method on {old.model[0]}, with seed {given.seed}."
page.show(pd.DataFrame(table), caption, decimals=3)
assert same.all() or not same_precision, f"These have changed: {list(old.method[~same])}"
page.credits()
