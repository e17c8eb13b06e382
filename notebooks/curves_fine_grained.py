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
slow = by(BY_PAPER, named("CoCoOp", "MaPLe", "MaPLe (U)"))
rows, deep = tables(given, (tasks, both(given, compared)), (pictured, slow))
rows = pd.concat([rows, deep.assign(recipe=BY_PAPER)]).sort_values("recipe", kind="stable")

# %% tags=["remove-input"]
from vocablab.showing import OPENNESS, Page, first, means, note, plots, quoted, span
from vocablab.showing.summary import curves, with_adversaries

page, rows = Page(given, "curves_fine_grained"), with_adversaries(rows)
main = first(rows, "recipe")
mean = means(main)
page.answer(
    f"SVFT, trained with the {main.recipe.iloc[0].lower()}, loses {mean['drop']['SVFT']:.1f} points of accuracy when its vocabulary grows from {span(main.targets)} names to {span(main.vocabulary)}, whereas tuning the targets' names only against each other loses {mean['drop']['Names']:.1f} points. "
    f"SVFT then gives a target's name to {mean.capture['SVFT']:.1f}% of the other classes' images.",
    main,
)
note(drop=mean["drop"]["SVFT"], plain=mean["drop"]["Zero-shot"], capture=mean.capture["SVFT"])
note(orth=mean.capture["SVFT + orth"])

# %% [markdown]
# text: birds

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on Birds-525, by the paper's recipe. As in the paper, stability is drawn for SVFT, and extensibility for SVFT + orth. Each curve is exact over all orders of the groups, and a mean over five sets of targets."}, "image": {"alt": "Stability and extensibility against the number of names, for SVFT and six baselines."}}
judged_on = {"SVFT": "Stability", "SVFT + orth": "Extensibility"}
shown = curves(page.only(main, [*baselines, "CLIP-Adapter", "CoCoOp", "MaPLe", *judged_on]))
shown = shown[shown.method.map(judged_on).fillna(shown.curve) == shown.curve]
page.plot(plots.lines(shown, "names", "accuracy", "Names in the vocabulary", panel="curve"))

# %% tags=["remove-input"]
spread = shown.groupby("curve").spread.mean()
page.say(
    f"The paper draws bands for how a curve varies with the order of the groups. Over {given.sequences} random orders, the standard deviation of our curves averages {spread['Stability']:.1f} points for stability and {spread['Extensibility']:.1f} points for extensibility. "
    "In the table, *Drop* is the accuracy that the targets lose when all names join: Acc-C minus their accuracy among all names. The last two columns are the accuracy of the open classes among their own names, and the area under [the frontier](frontier.ipynb), which no shift of the targets' scores can change."
)
page.table(rows, "The methods of Fig. 4, in percent.", [*OPENNESS, "drop", "acc_new", "area"])
knowing, orth = mean.filter(regex=r"SVFT|\(U\)", axis=0), mean.loc["SVFT + orth"] - mean.loc["SVFT"]
text = "By the paper's recipe, SVFT keeps nearly all of its accuracy, as the paper says. But so does every method that is trained against all names, and each of them pays by capturing images of the other classes. Of those methods, SVFT + orth captures least: the orthogonality term in the loss removes about half of SVFT's capture, and wins back part of its extensibility (Acc-E). Even so, all of them are less extensible than the untuned model."
pays = [knowing["drop"].max() < 2, knowing.acc_e.max() < mean.acc_e["Zero-shot"]]
helps = [knowing.capture.idxmin() == "SVFT + orth", orth.acc_e > 2]
page.remark(text, lambda: [*pays, *helps, 0.4 < -orth.capture / mean.capture["SVFT"] < 0.6])

# %% [markdown]
# ## Is it SVFT, or is it knowing all the names?
#
# SVFT sees the open names in training, and its rivals do not. So the paper's Section 6.2 also trains CLIP-Adapter and MaPLe against all names, which *(U)* marks. The paper tests each model on an *adversarial* vocabulary. That vocabulary consists of the targets $V$ and the open names $S^*$ that SVFT's selector picks as the most harmful to the tuned SVFT model. Those names are adversarial for SVFT and only by chance for another method, so we also test each method on the names that the selector picks against that method, which the table calls its *own* $S^*$.
#
# $V + S^*$ is a part of the universe, so no model can do worse on it than among all names. Yet the paper reports a far lower accuracy for CLIP-Adapter (U) on $V + S^*$ than among all names, which suggests that those two figures come from different models.

# %% tags=["remove-input"]
columns, papers = ["acc_universe", "adversarial", "adversarial_own"], quoted("Section 6.2")
caption = "The targets' accuracy among all names and on the adversarial vocabularies, in percent."
shown = page.only(rows, [*adapters, "MaPLe", "MaPLe (U)", "Names (U)", "SVFT"])
page.table(shown, caption, columns, quoted=papers)
text = "We do not find the collapse that the paper reports for its rivals. By the paper's recipe, CLIP-Adapter, MaPLe and plain names are each within a point of SVFT on the adversarial vocabulary once they are trained against all names. So on these birds, the stability comes from knowing the names in training. What SVFT adds is that it captures fewer images than any of those three."
lead = mean.loc["SVFT"] - mean.filter(like="(U)", axis=0)
page.remark(text, lambda: (lead.adversarial.abs() < 1) & (lead.capture < 0))
page.verdicts(rows)
page.credits()
