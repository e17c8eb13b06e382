# %% [markdown]
# # The other methods, and whether ours match theirs

# %% tags=["parameters"]
# shared: preset backbone dataset shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from functools import partial

from vocablab.data import splits, suite
from vocablab.fitting import BY_PAPER, by, named, read, tables, tuned
from vocablab.rivals.augment import augmented
from vocablab.rivals.coop import coop
from vocabscale.methods.descent import seeded

given, tuning = read(globals()), {"CoOp": tuned(coop, length=None)}
if given.judged:  # these take hours on a CPU, and MaPLe needs the photos
    given.seeds, tuning = 10, tuning | named("CoCoOp", "MaPLe")
tasks = [splits.base_to_new(each) for each in suite.datasets(given, names=["eurosat", "pets"])]
tasks, tuning = suite.repeated(given, tasks, pixels=given.judged), by(BY_PAPER, tuning)
crops = {name: partial(augmented, method=f, generator=seeded(0)) for name, f in tuning.items()}
eurosat = [task for task in tasks if task.dataset.name == "eurosat" and given.judged]
rows, cropped = tables(given, (tasks, named("Zero-shot") | tuning), (eurosat, crops))

# %% tags=["remove-input"]
from vocablab.showing import Page, means, quoted

page, papers = Page(given, "baselines"), quoted("MaPLe Table 3")
signed = (means(rows, ["dataset", "method"])[list(papers)] - papers).dropna().stack()
gaps, closed = signed.abs(), means(rows).acc_c["CoOp"]
text = f"CoOp has an accuracy of {closed:.1f}% on the classes that it was tuned on."
if len(gaps):
    text = f"{(gaps <= 3).sum()} of our baselines' {len(gaps)} accuracies are within 3 points of the published ones, and the largest gap is {gaps.max():.1f} points."
page.answer(text, rows)

# %% [markdown]
# A comparison means little if the rivals are weak. So before this page defines the book's other methods, it checks four of them against published figures.
#
# ## Are our rivals right?
#
# Papers on prompt tuning report *base-to-new* accuracy. A method is tuned on 16 images of each class in the first half of a dataset, the *base* classes. It is then tested on those classes among their own names (Acc-C), and on the *new* classes of the second half among theirs. The published figures are those of Khattak et al. (2023), Table 3. Each method has its authors' recipe here, and CoOp's context starts as "a photo of a". The published figures are means over three seeds, and ours come from one seed. The authors' recipes take hours on Pets, where [only zero-shot has been run](../book/running.md#what-has-not-been-run).

# %% tags=["remove-input"]
caption = "Accuracy on the base classes (Acc-C), and on the new classes, whose names are the open names, in percent."
page.table(rows, caption, ["acc_c", "acc_new"], by=["dataset", "method"], quoted=papers)
page.own(rows, ["acc_c", "acc_new"])
text = f"Zero-shot agrees with the published figures, so the model, the prompts and the split are right. The gaps of over 3 points are all of tuned methods on EuroSAT, most are on the new classes, and they go in both directions. Our figures there rest on one seed and {rows.images.iloc[0]} test images for each half, and our methods train without augmentation. Those differences may explain the gaps, but we have not shown that they do."
large = signed[gaps > 3]
where = [not len(large.filter(like="Zero")), 2 * len(large.filter(like="acc_new")) > len(large)]
page.remark(text, lambda: [*where, large.min() < 0 < large.max()])

# %% [markdown]
# text: baselines

# %% tags=["remove-input"]
page.credits()
