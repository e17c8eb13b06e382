PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# Images and name lists that are not shipped. Only `shipped`, `fits`, `gpu` and a few checks read them.
export VOCABSCALE_DATA ?= $(abspath ../shared/data)

# A thread that waits for another must not spin on a core that the other needs.
export OMP_WAIT_POLICY ?= PASSIVE

NOTEBOOKS := $(basename $(notdir $(wildcard notebooks/*.py)))
QUICK := worked_example table_backbones svft
# `recompute` is what `make book` executes.
CHECKED := $(filter-out $(QUICK) recompute,$(NOTEBOOKS))
# Two files at a time, on one thread each, finish sooner than one at a time on two.
ONE_THREAD := OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1
# The cache and the folder of fits start empty, so that nothing of a reader's answers for the book.
NBVAL := $(ONE_THREAD) VOCABSCALE_CACHE=$$(mktemp -d) VOCABSCALE_RESULTS=$$(mktemp -d) \
	$(BIN)/pytest --nbval --nbval-kernel-startup-timeout 300 -n 2 --dist loadfile
publish = $(BIN)/vocabscale run $(1) --out notebooks/$(1).ipynb

.PHONY: book recompute html test regress browser reproduce fits shipped gpu
.NOTPARALLEL:

book: recompute html

recompute: $(INSTALLED)
	$(call publish,recompute)

html: $(INSTALLED)
	$(BIN)/jupyter-book build . -W -n --keep-going --all -q
	test -f _build/html/notebooks/svft.html
	@echo "Open file://$(CURDIR)/_build/html/index.html"

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(ONE_THREAD) $(BIN)/pytest -n 2 --dist loadfile --ignore tests/test_browser.py
	$(NBVAL) $(QUICK:%=notebooks/%.ipynb)

regress: $(INSTALLED)
	$(NBVAL) $(CHECKED:%=notebooks/%.ipynb)

browser: html
	$(BIN)/pytest tests/test_browser.py

# The scorecard reads the other notebooks, so it comes last.
reproduce: $(INSTALLED)
	for n in $(filter-out scorecard,$(NOTEBOOKS)) scorecard; do $(call publish,$$n) || exit; done
	$(MAKE) html

PRESET ?= book
WORKERS ?= 2
fits: $(INSTALLED)
	$(ONE_THREAD) $(BIN)/vocabscale fit -p preset $(PRESET) -p workers $(WORKERS) -p results vocablab/results
	mv vocablab/results/settings.*.json vocabscale/methods/searched/

SUITE := cifar100 tiny-entity13 birds150 butterflies100 flowers102 dtd eurosat wordnet
ship = $(BIN)/python -m vocablab.data.ship $(VOCABSCALE_DATA)
# A stored fit's key holds a hash of these files, so new ones need `make fits` again.
shipped: $(INSTALLED)
	$(ship) ViT-B/32 cifar100
	$(ship) ViT-B/16 $(SUITE) pets cars birds525
	$(ship) google/siglip-base-patch16-224 $(SUITE)
	$(ship) google/siglip2-base-patch16-224 $(SUITE)
	$(BIN)/vocabscale encode $(VOCABSCALE_DATA)/birds385 --backbone ViT-B/16 --quantise \
		--vocabulary $(VOCABSCALE_DATA)/names/birds525.txt \
		--out vocablab/embeddings/birds385.ViT-B-16-quickgelu--openai.npz

gpu: $(INSTALLED)
	$(BIN)/python -c "import sys, torch; sys.exit(None if torch.cuda.is_available() else 'No CUDA device.')"
	$(BIN)/pytest tests/test_device.py
	$(BIN)/python -m vocablab.benchmark gpu

$(INSTALLED): requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements.txt --editable .
	touch $@
