# %% [markdown]
# # Ablation: Which parts of SVFT matter?

# %% tags=["parameters"]
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import read, tables, tuned
from vocabscale import svft

given = read(globals(), paper={"dataset": "birds525", "groups": 3})
parts = {
    "SVFT": {},
    "K = 1": {"k": 1},
    "Chosen once": {"reselect": False},
    "One shared set": {"shared": True},
    "Chosen names frozen": {"tune_open": False},
}
tasks = suite.main(given, count=2)
rows, direct = tables(
    given,
    (tasks, {name: tuned(svft, **options) for name, options in parts.items()}),
    (tasks, {name: tuned(svft, direct=True, **options) for name, options in parts.items()}),
)

# %% tags=["remove-input"]
from vocablab.showing import OPENNESS, Page, first, means, plots

page, main, frozen = Page(given, "ablation_svft"), first(rows), "Chosen names frozen"
mean = means(main).loc[list(parts)]
page.answer(
    f"SVFT has a stability (Acc-S) of {mean.acc_s['SVFT']:.1f}%, and four simpler forms of it have {mean.acc_s[1:].min():.1f}% to {mean.acc_s[1:].max():.1f}%. "
    f"Freezing the open names that SVFT chooses, so that only the targets' names are tuned, takes its extensibility (Acc-E) from {mean.acc_e['SVFT']:.1f}% to {mean.acc_e[frozen]:.1f}%.",
    main,
)

# %% [markdown]
# text: svft_parts

# %% tags=["figure"] mystnb={"figure": {"caption": "CLIP ViT-B/16 on the suite's seven datasets: each variant's change from SVFT, in points. Bars are 95% intervals over the sets of targets."}, "image": {"alt": "How each of four variants differs from SVFT in closed accuracy, stability, extensibility and capture."}}
page.plot(plots.differences(main, "SVFT", OPENNESS))

# %% [markdown]
# The tables have two columns that the figure lacks. *Among open names* is the accuracy of the open classes among their own names, which only tuning those names can change. *Frontier area* is the area under [the frontier](frontier.ipynb), the curve of accuracy on the targets against accuracy on the open classes as the {term}`margin` moves. A larger area is a gain that a margin alone could not give. The second table repeats the experiment with {term}`direct SVFT`, which tunes the prompts' embeddings themselves and needs no text tower.

# %% tags=["remove-input"]
columns = [*OPENNESS, "acc_new", "area"]
page.table(rows, "SVFT through the text tower, with one part changed at a time.", columns)
change = mean[1:] - mean.loc["SVFT"]
better = change.drop("Chosen once")[["area", "acc_new"]].min()
text = "Every simpler form loses a little stability, and captures fewer images of the open classes. All but *Chosen once* have a larger frontier area than SVFT itself. Those three forms choose fewer open names or leave the chosen names untuned, and so do less harm to the accuracy of the open classes among their own names."
page.remark(text, lambda: [*(change[["acc_s", "capture"]].max() < 0), *(better > 0)])
page.table(direct, "The same changes to direct SVFT, which tunes the embeddings.", columns)
page.credits()
