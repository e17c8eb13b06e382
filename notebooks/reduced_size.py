# %% [markdown]
# # How do MaPLe and CoCoOp compare, at a size that they can run at?
#
# MaPLe needs pixels and gradients through the image tower, and CoCoOp a text pass for each image and name. On two cores that allows only a small task, so this page runs every method on the same small one, and stores the results for other pages to read. It needs the birds' images, in the folder that `data` names.

# %% tags=["parameters", "hide-cell"]
preset = "book"  # book, paper or smoke; a parameter left at None takes the preset's value
backbone = None  # a backbone's name
data = None  # the folder that holds the datasets
seed = 0
epochs = None  # of every tuned method
lr = None  # of every tuned method
shots = None  # training images for each class
dataset = None  # a name, a folder or an embeddings file
seeds = None  # how many seeds, counted up from `seed`
targets = None  # how many target classes; as many open classes have test images
names = None  # the size of the vocabulary
tests = None  # test images for each class
out = None  # a CSV file to store the results in

# %% tags=["hide-input"]
import tempfile

from vocabscale.lab import plots, report, stored
from vocabscale.lab.experiments import compare, gain, search, with_adversaries
from vocabscale.lab.methods import fit, fits
from vocabscale.lab.miniature import miniature
from vocabscale.lab.run import OPENAI, Run

run = Run(preset, backbone, data, seed, epochs, lr, shots, paper=OPENAI)
smoke = run.preset == "smoke"
if smoke and dataset is None:
    scratch = tempfile.TemporaryDirectory()
    dataset = str(miniature(f"{scratch.name}/colours", ["red", "yellow", "green", "blue"], 2))
dataset = run.choose("dataset", dataset, "birds150", paper="birds525")
seeds = run.choose("seeds", seeds, 3, smoke=1)
targets = run.choose("targets", targets, 5, paper=25, smoke=2)
names = run.choose("names", names, 50, paper=525)
tests = run.choose("tests", tests, 4, paper=50)
shots = run.choose("shots", shots, 4, paper=16)
maker = run.maker(dataset, pixels=True)
report.describe(
    run,
    dataset=maker.benchmark.name,
    seeds=seeds,
    targets=targets,
    names=names,
    shots=shots,
    tests=tests,
)

# %% [markdown]
# MaPLe's step size is chosen first, from three values on held-out training images, as [for every other method](settings.ipynb).

# %%
if run.preset == "book" and run.lr is None:
    held_out = maker.drawn(
        targets, run.sizes(shots, tests=3, validate=True), run.seed, 2 * targets, names
    )
    trials = search(run, [held_out], {"MaPLe": [0.001, 0.003, 0.01]})
    report.choices(trials, "fine")
    step = trials.value[trials.chosen].item()
else:
    step = 0.003 if smoke else None

# %%
tasks = [
    maker.drawn(targets, run.sizes(shots, tests=tests), s, 2 * targets, names)
    for s in run.seeds(seeds)
]
methods = fits(
    run, "Zero-shot", "Linear probe", "CoOp", "CoCoOp", "CLIP-Adapter", "CLIP-Adapter (U)"
)
methods |= {name: fit(run, name, step=step) for name in ["MaPLe", "MaPLe (U)"]}
methods |= fits(run, "FSNL", "Names", "SVFT", "Prototype")
results = with_adversaries(compare(tasks, methods))
report.table(results, by=["method"])
if out:
    stored.store(results, out)

# %% tags=["hide-input"] mystnb={"figure": {"caption": "Means and standard deviations over draws of the targets."}, "image": {"alt": "Dot plots of closed accuracy, stability, extensibility and capture for twelve methods on the small task."}}
plots.dots(results)

# %% [markdown]
# With so few test images, one image is worth several points, so only large differences mean anything. MaPLe also gets fewer passes over the shots than its authors give it, and the stitched text tower has fewer blocks than its usual depth. Read its figures as a floor.
#
# ## Verdict

# %% tags=["hide-input"]
report.verdicts(
    report.effect(
        "maple", "SVFT is more stable than MaPLe", "Fig. 4", gain(results, "SVFT", "MaPLe", "acc_s")
    ),
    report.effect(
        "cocoop",
        "SVFT is more stable than CoCoOp",
        "Fig. 4",
        gain(results, "SVFT", "CoCoOp", "acc_s"),
    ),
)

# %% [markdown]
# Both baselines run, and both learn the targets. Three draws of so small a task cannot rank them against SVFT. MaPLe is erratic from draw to draw, above all against the universe, where it borrows plain MaPLe's step size. The prototype row has no margin.
#
# Data: Birds (Gerald Piosenka).
#
# The published run is too slow for the regression check, which uses an execution of this notebook's `smoke` preset instead.
