# %% [markdown]
# # What does SVFT win on other data, and what does it cost?

# %% tags=["parameters"]
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import named, read, tables
from vocablab.fitting.experiments import at_shots

given = read(globals(), paper={"dataset": "cifar100"})
few = suite.main(given, count=2) if given.whole else []
rows, by_shots = tables(
    given,
    (suite.main(given), named("Zero-shot", "Names", "SVFT", "SVFT + orth", "Direct SVFT")),
    (at_shots(few, [1, 4, 16]), named("Names", "SVFT")),
)

# %% tags=["remove-input"]
from vocablab.showing import OPENNESS, Page, first, means, plots, span

page, main = Page(given, "svft"), first(rows)
mean = means(main)
page.answer(
    f"SVFT has a stability (Acc-S) of {mean.acc_s['SVFT']:.1f}% among {span(main.vocabulary)} names, where plain name tuning has {mean.acc_s['Names']:.1f}%. "
    f"In return, SVFT gives a target's name to {mean.capture['SVFT']:.1f}% of the other classes' images, where plain name tuning gives one to {mean.capture['Names']:.1f}%.",
    main,
)

# %% [markdown]
# text: svft_suite

# %% tags=["figure"] mystnb={"figure": {"caption": "Each tuned method's difference from zero-shot, in points, for CLIP ViT-B/16 on the suite's seven datasets. Bars are 95% intervals over the sets of targets."}, "image": {"alt": "For four tuned methods, the change from zero-shot in closed accuracy, stability, extensibility and capture."}}
page.plot(plots.differences(main, "Zero-shot", OPENNESS))

# %% [markdown]
# {term}`Acc-C` is the accuracy among the targets' names alone. {term}`Acc-S` is the accuracy on the same images while other names join, and {term}`Acc-E` also counts the images of the classes that join. {term}`Capture` is the share of other classes' images that get a target's name. The {term}`drop` is Acc-C minus the accuracy on the same images among all names.

# %% tags=["remove-input"]
page.table(rows, "SVFT and its relatives over all datasets, in percent.", [*OPENNESS, "drop"])

# %% [markdown]
# ## The price depends on the names
#
# A mean over datasets hides how much the datasets differ. Where the untuned model often mistakes the classes, the easiest way for a target's name to beat the open names is to take every similar image, including those of other classes.

# %% tags=["remove-input"]
caption = "Zero-shot and SVFT on each dataset, in percent."
page.table(page.only(main, ["Zero-shot", "SVFT"]), caption, by=["dataset", "method"])
by_data = means(main, ["method", "dataset"]).loc
least = (by_data["SVFT"] - by_data["Zero-shot"]).min()
most, worst = by_data["SVFT"].capture.nlargest(3), by_data["Zero-shot"].acc_c.nsmallest(3)
text = "On every dataset, SVFT is more stable than zero-shot and captures more. SVFT captures most on the three datasets where zero-shot has the lowest Acc-C."
page.remark(text, lambda: [least.acc_s > 0, least.capture > 0, *most.index.isin(worst.index)])
if given.whole:
    page.say("## With fewer shots")
    caption = "Tuning on 1, 4 and 16 images a class, on two sets of targets from each dataset."
    page.table(by_shots, caption, by=["shots", "method"])
page.credits()
