# The verdict of each claim that its page's prose was written for. See test_book.py.
ablation_gtma:
  optimisation_published: smaller than reported
  purification_published: does not hold
  adaptive_published: too small to matter
  regulariser_published: smaller than reported
  optimisation_tuned: holds
  purification_tuned: cannot be told
  adaptive_tuned: smaller than reported
  regulariser_tuned: smaller than reported
ablation_selector:
  random: holds
  bi-search: too small to matter
  full: does not hold
  extensibility: does not hold
  direct_random: holds
  direct_bi-search: too small to matter
  direct_full: does not hold
ablation_svft:
  reselect: holds
  per_class: cannot be told
  tuned_s: holds
  tuned_e: does not hold
  direct_reselect: cannot be told
  direct_per_class: holds
  direct_tuned_s: holds
  direct_tuned_e: does not hold
curves_fine_grained:
  drop: holds
  stability: smaller than reported
  accuracy: cannot be told
  extensibility: does not hold
  adapter: holds
  helps: holds
curves_gtma_shots:
  open: cannot be told
  tuned: cannot be told
  published: does not hold
  grows: holds
forecast:
  error: cannot be told
  worst: holds
  covered: holds
  trusted: holds
frontier:
  names: holds
  context: holds
  universe: cannot be told
  svft: does not hold
  svft_zero_shot: cannot be told
  direct: holds
  prototype: holds
  gated: holds
  gated_all: cannot be told
guarantee:
  mean: holds
  confidence: cannot be told
  cross_fitted: holds
law_causes:
  model: cannot be told
  exponent: holds
  cure_0: holds
  cure_1: does not hold
  cure_2: holds
  cure_3: holds
law_form:
  fits: does not hold
  gap: cannot be told
  error: cannot be told
modal_asymmetry:
  asymmetry: holds
  per_image: does not hold
reduced_size:
  maple: holds
  cocoop: holds
  adversarial: smaller than reported
scaling_law:
  proposition: holds
  equation: does not hold
  bound: holds
svft:
  stability: holds
  extensibility: does not hold
  stable: cannot be told
  stable_longer: cannot be told
  stability_longer: holds
table_backbones:
  gap: holds
  accuracy: cannot be told
  ensemble: holds
table_gtma_few_shot:
  tuned: smaller than reported
  published: does not hold
  zero_shot_tuned: holds
  zero_shot: cannot be told
  cocoop: cannot be told
  pooled: cannot be told
  anchors: does not hold
  nonsense: cannot be told
table_gtma_zero_shot:
  tuned: smaller than reported
  zero_shot: too small to matter
  best: does not hold
  anchors: cannot be told
table_openness:
  stability: does not hold
  extensibility: does not hold
  closed: does not hold
  gap: holds
takeaway_names:
  plain: does not hold
  names: holds
  names_stable: smaller than reported
  orthogonality: holds
takeaway_universe:
  names: holds
  context: holds
  extensibility: does not hold
which_method:
  gain: cannot be told
  cost: cannot be told
  never: does not hold
  targets: holds
  all: holds
  best: cannot be told
  area: cannot be told
