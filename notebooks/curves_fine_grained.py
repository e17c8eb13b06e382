# %% [markdown]
# # Fig. 4: Does SVFT keep 25 birds apart among 525?

# %% tags=["parameters"]
sequences = None  # random orders of the open names for each set of targets
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from dataclasses import replace

import pandas as pd

from vocablab.data import suite
from vocablab.fitting import BY_PAPER, both, by, named, read, tables

given = read(globals(), sequences=10)
tasks = suite.main(given, names=["birds525"], orders=given.sequences)
baselines, adapters = ["Zero-shot", "CoOp", "FSNL"], ["CLIP-Adapter", "CLIP-Adapter (U)"]
proposed = ["Names", "Names (U)", "SVFT", "SVFT + orth", "SVFT, orth in the choice"]
compared = named(*baselines, *adapters, "Linear probe", *proposed)
# MaPLe needs the photos. It and CoCoOp take hours on a CPU, so a variation leaves them out.
pictured = [replace(task, pixels=True) for task in tasks if given.judged]
deep = by(BY_PAPER, named("MaPLe", "MaPLe (U)", "CoCoOp"))
deep = {(name, BY_PAPER): method for name, method in deep.items()}
rows = pd.concat(tables(given, (tasks, both(given, compared)), (pictured, deep)))

# %% tags=["remove-input"]
from vocablab.showing import OPENNESS, Page, first, means, note, plots, quoted, searched, span
from vocablab.showing.summary import curves, with_adversaries

page = Page(given, "curves_fine_grained")
rows = with_adversaries(rows)
main = first(searched(rows))
mean = means(main)
page.answer(
    f"SVFT at the searched step loses {mean['drop']['SVFT']:.1f} points of accuracy when its vocabulary grows from {span(main.targets)} names to {span(main.vocabulary)}, whereas tuning the targets' names only against each other loses {mean['drop']['Names']:.1f} points. "
    f"SVFT then gives a target's name to {mean.capture['SVFT']:.1f}% of the other classes' images.",
    main,
)
note(drop=mean["drop"]["SVFT"], plain=mean["drop"]["Zero-shot"], capture=mean.capture["SVFT"])

# %% [markdown]
# The scaling-law paper's Fig. 4 tunes on 25 species of birds, and then adds 500 more. This page does the same, with test images of all 525 species. It repeats the experiment on three sets of {term}`targets <target>` that share no species. The paper's model is OpenCLIP's ViT-B/16, and OpenAI's ViT-B/16 stands in for it here. The paper's second dataset, Rare Species, was not run.
#
# [The baselines](baselines.ipynb) never see an {term}`open name` in training, unless they are marked *(U)*, which means training against all names. *Names* tunes the targets' names against each other, and the paper calls it SVFT ($V$). The paper judges stability on plain *SVFT*, and extensibility on *SVFT + orth*, which has the {term}`orthogonality` term. The paper's Equation 10 puts that term into the loss, but its Algorithm 1 uses the term only to choose the open names. We run the first reading as *SVFT + orth*, and the second as *SVFT, orth in the choice*.
#
# Every method is run at [*the searched step*](settings.ipynb), which is 20 steps of Adam. *The paper's recipe* is 200 epochs of stochastic gradient descent. For a method that trains through the text tower, that recipe takes hours on a CPU, and so do the paper's further baselines MaPLe and CoCoOp. [Those fits have not been run](../book/running.md#what-has-not-been-run), so most of this page's claims have a figure at the searched step but no verdict. The linear probe is the book's own variant, whose penalty was chosen with the open names in view. The probe is shown beside the paper's baselines, but no verdict depends on it.

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on Birds-525, at the searched step. As in the paper, stability is drawn for SVFT, and extensibility for SVFT + orth. Each curve is exact over all orders of the groups, and a mean over three sets of targets."}, "image": {"alt": "Stability and extensibility against the number of names, for SVFT and four baselines."}}
shown = curves(page.only(main, [*baselines, "CLIP-Adapter", "SVFT", "SVFT + orth"]))
judged_on = shown.method.map({"SVFT": "Stability", "SVFT + orth": "Extensibility"})
shown = shown[judged_on.isna() | (judged_on == shown.curve)]
page.plot(plots.lines(shown, "names", "accuracy", "Names in the vocabulary", panel="curve"))

# %% tags=["remove-input"]
spread = shown.groupby("curve").spread.mean()
page.say(
    f"The paper draws bands for how a curve varies with the order of the groups. Over {given.sequences} random orders, the standard deviation of our curves averages {spread['Stability']:.1f} points for stability and {spread['Extensibility']:.1f} points for extensibility. "
    "In the table, *Drop* is the accuracy that the targets lose when all names join: Acc-C minus their accuracy among all names. The last column is the accuracy of the open classes among their own names."
)
page.table(rows, "The methods of Fig. 4, in percent.", [*OPENNESS, "drop", "acc_new"])
page.own(rows)
knowing = mean.filter(regex=r"SVFT|\(U\)", axis=0)
lost = mean.acc_e["Zero-shot"] - mean.acc_e[proposed[2:]]
text = "At the searched step, SVFT keeps nearly all of its accuracy, as the paper says. But so does every method that is trained against all names, and each of them pays by capturing images of the other classes. All three readings of SVFT have an extensibility (Acc-E) that is over ten points below the untuned model's."
page.remark(text, lambda: [*(knowing["drop"] < 2), *(knowing.capture > 20), *(lost > 10)])

# %% [markdown]
# ## Is it SVFT, or is it knowing all the names?
#
# SVFT sees the open names in training, and its rivals do not. So the paper's Section 6.2 also trains CLIP-Adapter and MaPLe against all names, which *(U)* marks. The paper tests each model on an *adversarial* vocabulary. That vocabulary consists of the targets $V$ and the open names $S^*$ that SVFT's selector picks as the most harmful to the tuned SVFT model. Those names are adversarial for SVFT and only by chance for another method, so we also test each method on the names that the selector picks against that method, which the table calls its *own* $S^*$.
#
# $V + S^*$ is a part of the universe, so no model can do worse on it than among all names. Yet the paper reports a far lower accuracy for CLIP-Adapter (U) on $V + S^*$ than among all names, which suggests that those two figures come from different models.

# %% tags=["remove-input"]
columns, papers = ["acc_universe", "adversarial", "adversarial_own"], quoted("Section 6.2")
caption = "The targets' accuracy among all names and on the adversarial vocabularies, in percent."
knowing = [*adapters, "MaPLe", "MaPLe (U)", "Names (U)", "SVFT"]
page.table(page.only(rows, knowing), caption, columns, quoted=papers)
page.verdicts(rows)
page.credits()
