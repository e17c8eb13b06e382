"""Defaults that the command line shows without importing torch."""

BACKBONE = "ViT-B-16/laion400m_e32"
METHOD = "prototype"  # chosen in the notebook `guarantee`
METHODS = ("prototype", "svft", "gtma", "zero-shot")
