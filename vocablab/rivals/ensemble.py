"""Zero-shot prediction with an ensemble of templates (Radford et al. 2021)."""

from vocabscale.methods.problem import Linear, Problem

# CLIP's 18 templates for CIFAR-100, which Ren et al. call the prompt ensemble.
KINDS = ("", "blurry ", "black and white ", "low contrast ", "high contrast ", "bad ", "good ")
ENSEMBLE = tuple(
    template
    for article in ("a", "the")
    for template in [
        *(f"a {kind}photo of {article} {{}}." for kind in KINDS),
        *(f"a photo of {article} {size} {{}}." for size in ("small", "big")),
    ]
)


def ensemble(problem: Problem, templates: tuple[str, ...] = ENSEMBLE) -> Linear:
    return Linear(problem.model.encode_names(problem.names, templates), problem.scale)
