# %% [markdown]
# # Does GTMA lead at every number of shots?

# %% tags=["parameters"]
preset = "book"  # book, full, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
seeds = None  # how many seeds, counted up from `seed`
epochs = None  # of every tuned method
lr = None  # of every tuned method
datasets = None  # a list of names, folders or embeddings files
concepts = None  # a file of the concepts that the backbone was pre-trained on
side = None  # the most classes on each side
shots = None  # a list of numbers of shots
methods = None  # your own, as FILE.py:FUNCTION
device = None  # cpu, cuda ...; by default CUDA if there is one
workers = 1  # how many processes compute fits
scheduler = None  # the address of a Dask cluster that computes them instead
results = None  # the folder for new fits; by default one in the cache
refit = False  # ignore the published fits
export = None  # a folder in which to write the tables as CSV and LaTeX

# %% tags=["fits"]
from functools import partial

from vocabscale.lab.run import Run
from vocabscale.lab.sources import UNFAMILIAR
from vocabscale.methods.adapter import clip_adapter
from vocabscale.methods.cocoop import cocoop
from vocabscale.methods.coop import coop
from vocabscale.methods.fsnl import fsnl
from vocabscale.methods.grpo import PUBLISHED
from vocabscale.methods.gtma import gtma, nearest_mean
from vocabscale.methods.zero_shot import zero_shot

run = Run(globals() | {"shots": None})
shots = run.choose("shots", shots, [1, 2, 4, 8, 16], smoke=[1, 4])
datasets = run.choose("datasets", datasets, **UNFAMILIAR)
side = run.choose("side", side, 10, full=15, paper=1000, smoke=5)
unseen = [run.unseen(name, concepts, side) for name in datasets]
tasks = [task for n in shots for task in run.repeated(unseen, full=3, shots=n)]
baselines = {
    "CoOp": run.tuned(coop, "unseen"),
    "CLIP-Adapter": run.tuned(clip_adapter, "unseen"),
    "FSNL": run.tuned(fsnl, "unseen"),
}
if run.preset == "paper":
    baselines["CoCoOp"] = run.tuned(cocoop)
others = {
    "Zero-shot": zero_shot,
    "GTMA, published step": partial(gtma, settings=PUBLISHED),
    "GTMA, tuned step": run.tuned(gtma, "unseen"),
    "Nearest mean": nearest_mean,
}
results = run.fit(tasks, baselines | others)

# %% tags=["remove-input"]
from vocabscale.lab import plots
from vocabscale.lab.report import LABELS, Page
from vocabscale.lab.summary import gain, samples
from vocabscale.lab.verdicts import claim

page = Page(run)
results["ood"], tuned = results.acc_c, "GTMA, tuned step"
at = dict(list(results.groupby("shots")))
fewest, most = at[min(at)], at[max(at)]


def leads(method, metric="ood"):
    return {
        f"{rival} at {n}": gain(part, method, rival, metric)
        for n, part in at.items()
        for rival in baselines
    }


claims = [
    claim(
        "open",
        "At a tuned step, GTMA leads in Open at every number of shots",
        "Fig. 2",
        leads(tuned, "open"),
    ),
    claim(
        "tuned",
        "At a tuned step, GTMA leads in OOD at every number of shots",
        "Fig. 2",
        leads(tuned),
    ),
    claim(
        "published",
        "At the published step, GTMA leads in OOD at every number of shots",
        "Fig. 2",
        leads("GTMA, published step"),
    ),
    claim(
        "grows",
        "At a tuned step, GTMA's OOD accuracy grows with the shots",
        "Fig. 2",
        samples(most, tuned, "ood") - samples(fewest, tuned, "ood"),
    ),
]


def wins(metric):
    mean = results.pivot_table(metric, "method", "shots")
    return (mean.loc[tuned] > mean.loc[list(baselines)].max()).sum()


page.answer(
    f"{claims[0].answer}. At a tuned step size, GTMA's mean is above every baseline's at {wins('open')} of {len(at)} numbers of shots among all names, "
    f"and at {wins('ood')} among the unfamiliar classes' own names."
)

# %% [markdown]
# The second paper's Fig. 2 shows accuracy growing with the *shots*, the training images of each class, and GTMA ahead throughout. The tasks and methods are those of [the page on its Table 1](table_gtma_few_shot.ipynb), where CoCoOp is compared too. OOD is the accuracy on the out-of-distribution classes among their own names, and Open that on all images among all names.

# %% tags=["remove-input"] mystnb={"figure": {"caption": "Means over datasets and seeds, for five of the methods. The paper gives its own curves only as a picture."}, "image": {"alt": "OOD and open accuracy against the number of shots, for five methods."}}
shown = results[results.method.isin(["Zero-shot", *list(baselines)[:3], tuned])]
long = shown.melt(["method", "shots"], ["ood", "open"]).replace({"variable": LABELS})
plots.lines(long, "shots", "value", "Shots for each class", col="variable", log=True, band=None)

# %% tags=["remove-input"]
from vocabscale.lab.report import source

page.say(source(results))
for metric in ("ood", "open"):
    wide = results.pivot_table(metric, ["dataset", "target", "seed", "method"], "shots", sort=False)
    wide = wide.rename(columns={n: f"{LABELS[metric]} at {n}" for n in wide})
    page.table(wide.reset_index(), list(wide))

# %% [markdown]
# ## Verdict
#
# A gain is in points, with its 95% interval over the datasets, with the seeds of each averaged first. The [scorecard](scorecard.ipynb) states the rule.

# %% tags=["remove-input"]
page.verdicts(*claims)

# %% tags=["remove-input"]
page.remark(
    "The two measures disagree. Among all names, GTMA at a tuned step has the best mean with up to four shots, as the paper says, and is about level with CLIP-Adapter after that. Among the unfamiliar classes alone, it is behind CLIP-Adapter and the nearest mean of its own anchors at every number of shots. The rule can settle neither, because five datasets are few and the interval is widened for fifteen comparisons."
)

# %% [markdown]
# Data: DTD (Cimpoi et al. 2014), EuroSAT (Helber et al. 2019), Flowers (Nilsback and Zisserman 2008), Birds and Butterflies (Gerald Piosenka). Not run: the paper's Pets, Cars and Action (UCF101), whose images the book does not have.
