# %% [markdown]
# # How fast is it?

# %% tags=["parameters"]
preset = "book"  # every preset shows the stored timings
refit = False  # measure the timings on this machine, which takes about half an hour
# shared: export

# %% tags=["fits"]
import json

from vocablab import benchmark
from vocablab.fitting import read

given = read(globals())
cpu, gpu = (json.loads((benchmark.TIMINGS / f"{k}.json").read_bytes()) for k in ("cpu", "gpu"))
if given.refit:
    cpu = benchmark.measure("cpu")

# %% tags=["remove-input"]
import pandas as pd

from vocablab.showing import Page

page, rows = Page(given, "speed"), pd.DataFrame(cpu["rows"]).set_index("work")
ratio = rows.baseline / rows.ours
page.answer(
    f"On one CPU core, an epoch of SVFT on CLIP is {ratio['epoch']:.0f} times as fast as one forward and backward pass of open_clip over the same names. "
    f"A fit of 20 steps on a group of CIFAR-100 takes {rows.baseline['direct']:.1f} seconds."
)

# %% [markdown]
# Nearly all of the time goes into the two {term}`towers <tower>`, the networks that turn a name or an image into an embedding. Each row below sets a job beside a baseline that was measured in the same run, on one thread. A time is the process's own CPU time, and the shortest of up to three runs. Trust the ratios more than the seconds. *Our aim* is the ratio that we set out to reach, and open_clip is the widely used library for running CLIP.

# %% tags=["remove-input"]
FASTER = {
    "epoch": ("An epoch of SVFT that tunes 24 names", "open_clip's forward and backward pass"),
    "choosing": ("An epoch of SVFT among 100 names", "That pass of open_clip"),
    "direct": ("A fit of direct SVFT", "The fit through the tower"),
    "names": ("Encoding 100 names with CLIP", "open_clip"),
    "siglip": ("Encoding 100 names with CLIP", "Encoding them with SigLIP"),
    "loading": ("Loading CLIP and encoding one name", "open_clip"),
    "cached": ("Loading CLIP for a name that is in the cache", "open_clip"),
}
GROWING = {
    "images": ("evaluate on 100,000 images of two classes", "10,000 images"),
    "classes": ("tune on embeddings of 1,000 classes", "100 classes"),
    "vocabulary": ("tune among a million names", "100,000 names"),
}
said = {work: f"{ratio[work]:,.1f} times as fast" for work in FASTER}
growth = "{:.1f} times the time, and {:.1f} times the memory"
said |= {work: growth.format(1 / ratio[work], rows.memory[work]) for work in GROWING}
table = pd.DataFrame((FASTER | GROWING).values(), list(said), ["Job", "Baseline"])
table["Baseline (s)"], table["Job (s)"] = rows.baseline, rows.ours
table["Ratio"] = pd.Series(said)
aims = {"epoch": "16 times as fast", "loading": "No slower", "images": "At most 12 times the time"}
table["Our aim"] = pd.Series(aims | {"classes": "At most 10 times the time"})
machine = cpu["machine"]
caption = f"Jobs beside their baselines, on a CPU with {machine['instructions']} and torch {machine['torch']}. The last three use random embeddings. The ratio for ten times the classes {'meets' if ratio['classes'] >= 0.1 else 'misses'} its aim."
page.show(table, caption, decimals=3)

# %% [markdown]
# text: speed

# %% tags=["remove-input"]
bf16 = rows.loc["bf16"]
page.say(
    f"On {bf16.images:.0f} photos of Pets, CLIP's features in bf16 have a cosine of at least {bf16.cosine:.4f} with those in fp32, and zero-shot accuracy is {bf16.bf16:.1f}% where fp32 gives {bf16.fp32:.1f}%. "
    f"On one group of CIFAR-100, SVFT has an Acc-S of {bf16.fit[1]:.1f}% when it is fitted in bf16, and of {bf16.fit[0]:.1f}% in fp32. This CPU emulates bf16, which is why the sample is small, and why no gain in speed was measured."
)

# %% [markdown]
# text: cache

# %% tags=["remove-input"]
recipe = next(row for row in gpu["rows"] if row["work"] == "recipe")
text = f"On an {gpu['machine']['gpu']}, {recipe['epochs']} epochs of that recipe took {recipe['seconds']:.1f} seconds in {recipe['precision']}."
if recipe["backbone"] != benchmark.CLIP:
    text += " That figure is for SigLIP and for an earlier version of the code. `make gpu` replaces it with one for CLIP."
page.say(text)
page.credits("CIFAR-100", "Pets")
