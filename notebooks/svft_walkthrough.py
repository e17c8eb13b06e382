# %% [markdown]
# # SVFT, step by step
#
# This page builds [SVFT](../book/svft.md) from a text tower and an optimiser, and then checks the result against the package. The problem is tiny, so that it runs in seconds on a CPU: three targets among fifteen of CIFAR-100's names. It shows how the method works. [The experiments](svft.ipynb) show how well.

# %% tags=["parameters"]
backbone = None  # a backbone's name
epochs = None
# shared: preset data seed

# %%
from dataclasses import replace

import pandas as pd
import torch
import torch.nn.functional as F

from vocablab.data.datasets import Dataset
from vocablab.data.tasks import Task
from vocablab.fitting import model_title, read
from vocablab.showing import LABELS, Page
from vocabscale import Recipe, openness, svft

# %% [markdown]
# ## The problem
#
# The targets come first among the names. The images were embedded in advance, so `problem.image` holds one unit vector for each shot and `problem.label` holds its class. `problem.text` holds one unit vector for each name.

# %%
given = read(globals())
targets = ["otter", "fox", "mouse"]
others = "seal beaver whale bear wolf lion raccoon possum shrew hamster squirrel rabbit".split()

cifar = Dataset("cifar100", given.backbone[0], given.data)
groups = [[cifar.names.index(name) for name in names] for names in (targets, others)]
problem, tests = Task(cifar, groups, "walkthrough", given.seed).load()
problem = replace(problem, text=problem.model.encode_names(problem.names))
names, m, scale = problem.names, problem.targets, problem.scale

# %% [markdown]
# `K` is the number of open names that each class chooses, and is set as in the paper. `lam` is the weight of the paper's orthogonality term, which pushes a target's embedding away from those of its chosen names. The paper trains for 200 epochs with plain gradient descent, where this page takes a few steps of Adam.

# %%
K, lam = m - 1, 1.0
recipe = Recipe(lr=0.001, epochs=given.epochs or 4)

# %% [markdown]
# ## 1. The loss of one class
#
# A class's shots are classified among the targets and the open names in `chosen`. The loss is their cross-entropy, plus the orthogonality term over those names:
#
# $$
# \begin{aligned}
# L_y(S) = {} & -\frac{1}{n} \sum_{i=1}^{n} \log P(w_y \mid x_i, V \cup S) \\
# & + \frac{\lambda}{K} \sum_{w \in S} \big(T(w_y)^\top T(w) + 1\big) .
# \end{aligned}
# $$


# %%
def class_loss(y, chosen, text):
    shots = problem.image[problem.label == y]  # (n, d)
    logits = scale * shots @ text[[*range(m), *chosen]].T  # (n, targets + chosen)
    cross_entropy = -logits.log_softmax(dim=1)[:, y].mean()
    orthogonality = (text[chosen] @ text[y] + 1).sum() / K
    return cross_entropy + lam * orthogonality


# %% [markdown]
# ## 2. Choose the names that raise it most
#
# The greedy choice starts with no open name, and $K$ times adds the one that makes the loss largest.


# %%
def choose(y, text):
    chosen = []
    for _ in range(K):
        candidates = [w for w in range(m, len(names)) if w not in chosen]
        losses = [class_loss(y, [*chosen, w], text) for w in candidates]
        chosen.append(candidates[torch.stack(losses).argmax()])
    return chosen


{names[y]: [names[w] for w in choose(y, problem.text)] for y in range(m)}

# %% [markdown]
# ## 3. Give each name its own tokens
#
# What SVFT learns is the token embeddings of the names. Each name gets a private copy of its token embeddings, as a matrix with one row for each token. `encode` puts those rows into the prompt in place of the name, and runs the frozen text tower. Before any tuning, that must give the zero-shot embeddings.

# %%
tokens = [problem.prompts([w]).words.clone().requires_grad_() for w in range(len(names))]


def encode(some):
    return problem.prompts(some).encode(torch.cat([tokens[w] for w in some]))


assert F.cosine_similarity(encode([0]), problem.text[:1]) > 0.999

# %% [markdown]
# ## 4. Take turns
#
# Each epoch chooses every class's set of open names anew, and then takes one gradient step on the mean of the classes' losses. Only the targets and the chosen names pass through the tower, which is what makes SVFT cheaper than tuning every name.

# %%
optimiser = torch.optim.Adam(tokens, lr=recipe.lr)
text, history = problem.text.clone(), []

for _ in range(recipe.epochs):
    sets = [choose(y, text) for y in range(m)]
    tuned = sorted({*range(m)}.union(*sets))
    live = text.clone()
    live[tuned] = encode(tuned)  # the same values, but with gradients
    loss = sum(class_loss(y, sets[y], live) for y in range(m)) / m
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    with torch.no_grad():
        text[tuned] = encode(tuned)  # only these names moved
    history.append([loss.item(), *(", ".join(names[w] for w in chosen) for chosen in sets)])

# %% [markdown]
# When a step has dealt with one rival name, the next epoch is free to choose another.

# %% tags=["remove-input"]
page, table = Page(given, "svft_walkthrough"), pd.DataFrame(history, columns=["Loss", *targets])
caption = "Each epoch's loss before its step, and the open names that each target chose."
page.show(table.set_axis(table.index + 1).reset_index(names="Epoch"), caption, decimals=2)

# %% [markdown]
# ## 5. Check it against the package
#
# The package computes the same thing for all classes at once. Its embeddings should be far closer to this page's than this page's are to the untuned ones.

# %%
packaged = svft(problem, recipe, lam=lam).weights
moved, apart = (text - problem.text).norm(), (text - packaged).norm()
assert apart < 0.02 * moved
print(f"The embeddings moved by {moved:.3f}, and differ from the package's by {apart:.3f}.")

# %% [markdown]
# ## What it learned
#
# The result is an ordinary classifier, with `text` in place of the zero-shot embeddings. We test it on images that it has not seen. One fit of this size has no spread to show, and proves nothing.

# %%
rows = {"Zero-shot": problem.text, "SVFT": text}
rows = {name: openness(tests.feature @ w.T, tests.label, tests.group) for name, w in rows.items()}

# %% tags=["remove-input"]
table = pd.DataFrame(rows).T[["acc_c", "acc_universe", "capture"]].rename(columns=LABELS)
caption = f"Percentages for {model_title(cifar.backbone)} on CIFAR-100 (Krizhevsky 2009), after {recipe.epochs} epochs on {len(problem.label)} shots drawn with seed {given.seed}."
page.show(table.reset_index(names="Method"), caption)
