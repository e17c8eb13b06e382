# %% [markdown]
# # GTMA, step by step
#
# This page builds the literal reading of [GTMA](../book/gtma.md) from the two towers, and checks each part against the package. The problem is tiny, so that it runs in about a minute on a CPU: three targets among eleven of CIFAR-100's names. It shows how the method works. [The experiments](table_gtma_few_shot.ipynb) show how well.

# %% tags=["parameters"]
backbone = None  # a backbone's name
step = None  # the larger of the two step sizes
# shared: preset data seed

# %%
import pandas as pd
import torch
import torch.nn.functional as F
from PIL import Image, ImageDraw

from vocablab.data.datasets import Dataset
from vocablab.data.tasks import Task
from vocablab.fitting import model_title, read
from vocablab.rivals.gtma_readings import LITERAL
from vocablab.rivals.initialiser import initialiser
from vocablab.showing import LABELS, Page
from vocabscale import GRPO, gtma, openness
from vocabscale.backbones.image import purify
from vocabscale.backbones.text import Prompts

# %% [markdown]
# ## The problem
#
# The targets come first among the names. `problem.label` holds the class of each shot, and `problem.text` holds each name's zero-shot embedding.

# %%
given = read(globals(), step=0.1)
targets = ["possum", "shrew", "seal"]
others = "mouse hamster raccoon skunk squirrel otter beaver porcupine".split()

cifar = Dataset("cifar100", given.backbone[0], given.data)
groups = [[cifar.names.index(name) for name in names] for names in (targets, others)]
problem, tests = Task(cifar, groups, "walkthrough", given.seed).load()
model, m = problem.model, problem.targets

# %% [markdown]
# ## 1. Purify an image's anchor
#
# GTMA fits a made-up word, the *pseudo-word*, to an image feature called the *anchor*. An image's anchor is a weighted mean of the features $p_i$ of its patches. A patch counts for more if it agrees with the pooled feature $p$ of the whole image, and this weighting is called *purifying*:
#
# $$
# c = \sum_i \operatorname{softmax}_i\big(p^\top p_i / \sqrt{d}\big)\, p_i .
# $$
#
# The book holds no photos, so we draw a picture: a red disc on a grey ground.

# %%
picture = Image.new("RGB", (224, 224), "grey")
ImageDraw.Draw(picture).ellipse((72, 72, 152, 152), fill="red")
pooled, patches = model.vision(model.vision.preprocess(picture)[None])  # (1, d), (1, patches, d)

attention = (patches[0] @ pooled[0] / pooled.shape[1] ** 0.5).softmax(dim=0)
anchor = attention @ patches[0]
assert torch.allclose(anchor, purify(pooled, patches)[0], atol=1e-3)
print(f"The heaviest of {len(attention)} patches has {100 * attention.max():.1f}% of the weight.")

# %% [markdown]
# The shots were purified in just this way when they were embedded, and `problem.anchor` holds the results. A class's anchor is the mean of its shots' unit anchors, scaled to unit length.

# %%
unit = F.normalize(problem.anchor)
c = F.normalize(torch.stack([unit[problem.label == y].mean(dim=0) for y in range(m)]))  # (m, d)

# %% [markdown]
# ## 2. Guess a first pseudo-word
#
# The first guess comes from a small network that has learned, from text alone, to turn a prompt's embedding back into its noun's token embedding. We borrow the package's network, and hand it the anchors in place of prompts' embeddings. The next cell shows the real nouns that are nearest to its guesses. The guesses can be poor, and the same for every class, because an anchor is an image's feature and lies far from all the text that the network has seen.

# %%
mlp = initialiser(model, problem.template)
guess = mlp(c)  # (m, the width of a token)
dict(zip(targets, mlp.nearest_words(guess), strict=True))

# %% [markdown]
# ## 3. Put it in a prompt
#
# We tokenise one prompt for each class, with any noun of one token to hold the place. `T(z)` swaps that token for the pseudo-word and runs the frozen text tower. `nearest_token` is the paper's projection onto real tokens.

# %%
T = Prompts(model.text, ["cat"] * m, problem.template).encode
table = model.text.table.weight  # (all tokens, the width of a token)


def nearest_token(z):
    return table[torch.cdist(z, table).argmin(dim=1)]


# %% [markdown]
# ## 4. Search
#
# Each step follows the gradient $g$ of the cosine between the prompt's embedding and the anchor, and is pulled a little towards the nearest real token. The step is longer when $g$ agrees with the gradient before it:
#
# $$
# \begin{aligned}
# \eta &= \eta_0\, \sigma\big(\beta\, (\cos(g, g_\text{previous}) - \gamma)\big), \\
# z &\leftarrow z + \eta\, \big(g - \lambda_\text{reg}\, (z - \operatorname{Proj}(z))\big) .
# \end{aligned}
# $$


# %%
def search(z, eta0, steps=10, lam=0.1, beta=5.0, gamma=0.0):
    previous = torch.zeros_like(z)
    for _ in range(steps):
        z = z.detach().requires_grad_()
        (g,) = torch.autograd.grad((T(z) * c).sum(), z)  # each word affects only its own cosine
        eta = eta0 * torch.sigmoid(beta * (F.cosine_similarity(g, previous) - gamma))
        z = z + eta[:, None] * (g - lam * (z - nearest_token(z)))
        previous = g
    return T(z.detach())


# %% [markdown]
# We search twice. The first search has the paper's constants. A larger step alone would not take the word much further, because the pull cancels the gradient at a distance of $\lVert g \rVert / \lambda_\text{reg}$ from a real token, whatever the step. So the second search has a larger step and no pull. A larger step can also overshoot, so the second search need not end nearer to the anchor.

# %%
large = given.step
timid, bold = search(guess, eta0=0.01), search(guess, eta0=large, lam=0)

# %% [markdown]
# ## 5. Check it against the package
#
# A long search with large steps magnifies rounding errors, so we compare a short one in which both the gradient and the pull matter. The package's embeddings should be far closer to this page's than this page's are to the first guess.

# %%
start, ours = T(guess), search(guess, eta0=large / 10, steps=3)
packaged = gtma(problem, GRPO(steps=3, eta=large / 10, lam=0.1), **LITERAL).weights[:m]
moved, apart = (ours - start).norm(), (ours - packaged).norm()
assert apart < 0.02 * moved
print(f"The embeddings moved by {moved:.4f}, and differ from the package's by {apart:.4f}.")

# %% [markdown]
# ## What it learned
#
# The pseudo-words' embeddings now replace those of the targets' names, and we test on images that the search has not seen. The last row uses the anchors themselves, which is where a perfect search would end. One fit of this size has no spread to show, and proves nothing. The searches magnify rounding errors, so another processor may give slightly different figures.

# %%
words = {"The real names": problem.text[:m], "The first guess": start}
words |= {"GTMA at the paper's step": timid, f"GTMA, step {large:g}, no pull": bold}
rows = {}
for name, own in (words | {"The anchors themselves": c}).items():
    rows[name] = openness(problem.scorer(own)(tests.feature), tests.label, tests.group)
    rows[name]["Cosine"] = float((own * c).sum(1).mean())

# %% tags=["remove-input", "nbval-ignore-output"]
table = pd.DataFrame(rows).T[["Cosine", "acc_c", "acc_universe", "capture"]].rename(columns=LABELS)
caption = f"The mean cosine with the anchors, and percentages for {model_title(cifar.backbone)} on CIFAR-100 (Krizhevsky 2009), with {len(problem.label)} shots drawn with seed {given.seed}."
page = Page(given, "gtma_walkthrough")
page.show(table.reset_index(names="The targets' embeddings"), caption, decimals={"Cosine": 3})
