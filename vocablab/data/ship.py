"""`python -m vocablab.data.ship DATA MODEL NAME...` encodes embeddings that ship with the book."""

import sys
from pathlib import Path

import numpy as np

from vocablab.data.datasets import encoded
from vocablab.data.sources import shipped
from vocablab.data.splits import wordnet_names
from vocabscale import load_backbone
from vocabscale.backbones.names import prompt_words
from vocabtool.files.writing import replacing

root, model, *names = sys.argv[1:]
backbone = load_backbone(model)
for name in names:
    if name != "wordnet":
        encoded(name, backbone, Path(root))[0].save(shipped(name, backbone.name), quantise=True)
        continue
    nouns = list(wordnet_names())
    text = backbone.encode_names(prompt_words(backbone, nouns)).cpu().numpy()
    rows = np.round(127 * text / np.abs(text).max(1, keepdims=True)).astype(np.int8)
    with replacing(shipped(name, backbone.name)) as temporary, temporary.open("wb") as file:
        np.savez_compressed(file, names=nouns, text=rows)
