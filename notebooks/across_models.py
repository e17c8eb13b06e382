# %% [markdown]
# # Do the findings carry over to other data and models?

# %% tags=["parameters"]
# shared: preset backbone dataset groups targets shots seed seeds epochs lr methods data device workers scheduler results refit export

# %% tags=["fits"]
from vocablab.data import suite
from vocablab.fitting import GTMA_PARTS, SELECTORS, TABLE_1, named, read, tables, tuned
from vocablab.fitting.experiments import FEW_SHOT, UNLABELLED, at_shots, with_growth
from vocabscale import svft
from vocabscale.backbones.models import SIGLIP

given = read(globals(), paper={"dataset": "cifar100"})
of_fig_4 = ["CLIP-Adapter", "CLIP-Adapter (U)", "FSNL", "SVFT", "SVFT + orth"]
quick = named("Zero-shot", *TABLE_1, *of_fig_4)
requests = {"main": (suite.main(given, suite.ALL), quick)}
if given.published:
    selectors = {name: tuned(svft, **options) for name, options in SELECTORS.items()}
    small = suite.small(given, suite.main(given, [SIGLIP], suite.SPECIES))
    hard = suite.hard(given, suite.ALL)
    hidden = suite.whole(given, suite.ALL, suite.UNFAMILIAR, shots=12, kind="unlabelled")
    requests |= {
        "selectors": (suite.main(given, suite.ALL[:2], count=3), selectors),
        "small": (small, named("SVFT", "MaPLe", "MaPLe (U)", "CoCoOp")),
        "hard": (hard, FEW_SHOT | GTMA_PARTS | named("Nearest mean")),
        "shots": (at_shots(hard, [1, 4, 16]), FEW_SHOT),
        "unlabelled": (hidden, UNLABELLED),
    }
fits = dict(zip(requests, tables(given, *requests.values()), strict=True))

# %% tags=["remove-input"]
import pandas as pd

from vocablab.showing import OPENNESS, Page, gain, listed, means, plots
from vocablab.showing.cells import number
from vocablab.showing.summary import with_adversaries
from vocablab.showing.verdicts import CLAIMS, carried_over

page, main = Page(given, "across_models"), fits["main"]


def by_model(metric):
    parts = main.groupby("model", sort=False)
    mean = {model: gain(part, "SVFT", "Names", metric).mean() for model, part in parts}
    return listed(f"{number(points, sign='+')} on {model}" for model, points in mean.items())


page.answer(
    f"SVFT's stability (Acc-S) differs from that of plain name tuning by {by_model('acc_s')}, in points. Its extensibility (Acc-E) differs by {by_model('acc_e')}.",
    main,
)

# %% [markdown]
# The pages on the two papers ask whether a claim *replicates*, so they keep to CLIP and to the papers' own kind of data. This page asks whether it *carries over*. It repeats the comparisons on [the suite](settings.ipynb#the-suite) of seven datasets, on CLIP and on two newer models, with every method at the step size that a search chose for it.
#
# Sets of targets from one dataset tend to agree with each other. So here a whole dataset counts as one sample, which makes the intervals wide.

# %% tags=["figure"] mystnb={"figure": {"caption": "Each tuned method's difference from zero-shot, in points, on the suite's seven datasets and at the searched step sizes. Bars are 95% intervals, with each dataset as one sample."}, "image": {"alt": "For six tuned methods on three models, the change from zero-shot in closed accuracy, stability, extensibility and capture."}}
by_dataset = means(main, ["model", "dataset", "method"]).reset_index().assign(target="")
shown = page.only(by_dataset, ["Zero-shot", *TABLE_1, "SVFT"])
page.plot(plots.differences(shown, "Zero-shot", OPENNESS, split="model"))

# %% tags=["remove-input"]
caption = "Each method on each model, in percent. (U) marks a method that is tuned against the whole universe of names, and '+ orth' one that has the orthogonality term."
page.table(main, caption)

# %% [markdown]
# ## The papers' claims on each model
#
# Each claim of [the scorecard](scorecard.ipynb) is decided by a difference between two results, and the next table gives that difference. Every dataset has the same weight here, so a figure can differ from what the means over sets in the table above would give. A claim carries over to a model if the whole interval lies on the side of zero that the claim predicts, however small the effect. It carries over to a dataset if CLIP's mean difference on that dataset is on the predicted side against every rival. A tie does not count.
#
# GTMA's claims are tested on five of the datasets. The tests with labelled images use up to three sets from each dataset, and a set has three classes that zero-shot often gets wrong, beside three that it usually gets right. The tests without labels give every class 12 images. Two comparisons are too slow to run everywhere. SVFT's ways of choosing names ran on CLIP and SigLIP, on three sets of targets from each dataset. MaPLe and CoCoOp ran on SigLIP alone, so for their claims the column *Datasets* uses SigLIP. They ran only on Birds and Butterflies, with a vocabulary of 100 names, and two datasets give an interval that is too wide to mean anything.

# %% tags=["remove-input"]
if given.published:
    fits |= {"main": with_adversaries(main), "small": with_adversaries(fits["small"])}
    fits["shots"] = with_growth(fits["shots"])
    found = {key: carried_over(c, fits[c.suite]) for key, c in CLAIMS.items() if c.suite}
    table = pd.DataFrame({"Claim": CLAIMS[key].text} | line for key, line in found.items())
    counts = {key: [line["Datasets"], line["Models"]] for key, line in found.items()}
    table = table[[*table.columns.drop(["Datasets", "Models"]), "Datasets", "Models"]]
    caption = "Each claim's deciding difference in points, with its 95% interval over the datasets, and the number of datasets and of models to which it carries over. A dash means not run."
    page.show(table, caption, sign="+", metadata={"carried": counts})

# %% [markdown]
# ## The models
#
# All three models were trained to match images from the web with their captions, and all classify by a cosine. [The credits](../book/credits.md#the-models) say where their weights come from. SigLIP and its successor SigLIP 2 differ from CLIP in three ways that matter here. Their token embeddings are vectors of a different length (norm) from CLIP's, so each model has [its own step sizes](settings.ipynb). They read every name as 64 tokens, so a name is [far slower](speed.ipynb) to encode or tune. And they pool an image's patches by attention, so for GTMA a patch's feature is the output of that pooling layer when it is given that patch alone.

# %% tags=["remove-input"]
page.credits()
