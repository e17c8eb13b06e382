# %% [markdown]
# # The other methods, and whether ours match theirs

# %% tags=["parameters"]
# shared: preset backbone dataset shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from functools import partial

import pandas as pd

from vocablab.data import splits, suite
from vocablab.fitting import BY_PAPER, by, named, read, tables, tuned
from vocablab.rivals.augment import augmented
from vocablab.rivals.coop import coop
from vocabscale.methods.descent import seeded

CROPS = ", with crops"
given, tuning = read(globals()), {"CoOp": tuned(coop, length=None)}
if given.judged:  # CoCoOp and MaPLe take hours on a CPU, and MaPLe needs the photos
    given.seeds = 10
    tuning |= named("CoCoOp", "MaPLe")
tasks = [splits.base_to_new(each) for each in suite.datasets(given, names=["eurosat", "pets"])]
tasks, tuning = suite.repeated(given, tasks, pixels=given.judged), by(BY_PAPER, tuning)
crops = {n + CROPS: partial(augmented, method=f, generator=seeded(0)) for n, f in tuning.items()}
eurosat = [task for task in tasks if task.dataset.name == "eurosat" and given.judged]
rows = pd.concat(tables(given, (tasks, named("Zero-shot") | tuning), (eurosat, crops)))

# %% tags=["remove-input"]
from vocablab.showing import LABELS, Page, means, quoted

page, papers = Page(given, "baselines"), quoted("MaPLe Table 3")
rows = rows.assign(paper=rows.method.str.removesuffix(CROPS)).sort_values("dataset", kind="stable")
theirs = papers.reindex(rows.set_index(["dataset", "paper"]).index).to_numpy()
gaps = rows.set_index(["dataset", "method"])[list(papers)] - theirs
gaps = gaps.stack().dropna().groupby(level=[0, 1, 2], sort=False).agg(["mean", "std"])
large = gaps[gaps["mean"].abs() > 3]
text = (
    f"CoOp has an accuracy of {means(rows).acc_c['CoOp']:.1f}% on the classes that it was tuned on."
)
if len(gaps):
    text = f"{len(gaps) - len(large)} of our baselines' {len(gaps)} accuracies are within 3 points of the published ones, and the largest gap is {gaps['mean'].abs().max():.1f} points."
page.answer(text, rows)

# %% [markdown]
# A comparison means little if the rivals are weak. So before this page defines the book's other methods, it checks four of them against published figures.
#
# ## Are our rivals right?
#
# Papers on prompt tuning report *base-to-new* accuracy. A method is tuned on 16 images of each class in the first half of a dataset, the *base* classes. It is then tested on those classes among their own names (Acc-C), and on the *new* classes of the second half among theirs. The published figures are those of Khattak et al. (2023), Table 3. Each method has its authors' recipe here, and CoOp's context starts as "a photo of a". The published figures are means over three seeds, and ours are means over ten. The methods' authors crop and flip a training image at random whenever it is used, whereas this book encodes each image once. The rows *with crops* follow the authors in that too.

# %% tags=["remove-input"]
caption = "Accuracy on the base classes (Acc-C), and on the new classes, whose names are the open names, in percent."
page.table(rows, caption, list(papers), by=["dataset", "method"], quoted=papers)
if given.published:
    gap, chance = gaps["mean"], 2 * gaps["std"] * (1 / 10 + 1 / 3) ** 0.5
    table = pd.DataFrame({"Gap": gap, "Chance": chance}).loc[large.index].rename(LABELS)
    caption = "Every gap of over 3 points, as our figure minus the published one. 'Chance' is how large a gap the seeds alone can cause: two standard errors of the difference between a mean of ten seeds and a mean of three, if the authors' seeds vary as ours do."
    page.show(table.reset_index(names=["Dataset", "Method", "Accuracy"]), caption)
    text = "**On EuroSAT, every gap is within chance,** because the accuracy on the new classes depends so much on the seed. So this check could not detect an error of several points on those classes. The crops narrow CoOp's gap and widen MaPLe's, and the seeds alone could cause either change."
    new = gap["EuroSAT", :, "acc_new"].abs()
    moves = [new["CoOp" + CROPS] < new["CoOp"], new["MaPLe" + CROPS] > new["MaPLe"]]
    page.remark(text, lambda: [*moves, *table.loc["EuroSAT"].eval("abs(Gap) < Chance")])
    text = "**On Pets, every figure is over a point too low,** even with no tuning. The likely cause is that our copy of the dataset has each photo squeezed to a square. Once zero-shot's gap is taken off, CoOp's gap on the base classes is under 3 points, and its gap on the new classes is just within chance. The lack of crops may add to that gap, but crops were not run on Pets."
    net = gap["Pets", "Zero-shot"] - gap["Pets", "CoOp"]
    within = [net.acc_c < 3, net.acc_new < chance["Pets", "CoOp", "acc_new"]]
    page.remark(text, lambda: [gap["Pets"].max() < -1, *within])

# %% [markdown]
# text: baselines

# %% tags=["remove-input"]
page.credits()
