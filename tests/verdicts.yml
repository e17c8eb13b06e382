# The verdict of each claim that its page's prose was written for. See test_book.py.
ablation_gtma:
  optimisation: holds
  purification: does not hold
  adaptive: does not hold
  regulariser: does not hold
ablation_selector:
  random: cannot be told on this backbone
  bi_search: cannot be told on this backbone
  full: cannot be told on this backbone
  extensibility: does not hold
ablation_svft:
  reselect: holds
  per_class: cannot be told on this backbone
  tuned_s: cannot be told on this backbone
  tuned_e: does not hold
curves_fine_grained:
  drop: holds
  stability: does not hold
  extensibility: does not hold
curves_gtma_shots:
  grows: holds
  published: does not hold
  tuned: does not hold
forecast:
  error0: holds
  covered0: holds
  error1: holds
  covered1: holds
  error2: holds
  covered2: holds
frontier:
  names: holds
  context: holds
  universe: cannot be told on this backbone
  svft: cannot be told on this backbone
  prototype: holds
guarantee:
  stable: holds
  zero_shot: cannot be told on this backbone
  svft: holds
  drop: holds
  capture: holds
  promise: holds
  challenger: does not hold
modal_asymmetry:
  asymmetry: holds
  per_image: cannot be told on this backbone
reduced_size:
  maple: cannot be told on this backbone
  cocoop: cannot be told on this backbone
scaling_law:
  proposition: holds
  equation: does not hold
  bound_s: holds
  bound_e: does not hold
svft:
  stable: holds
  stability: holds
  extensibility: does not hold
table_backbones:
  accuracy: holds
  gap: holds
  ensemble: holds
table_full_vocabulary:
  helps: cannot be told on this backbone
  adapter: cannot be told on this backbone
  maple: cannot be told on this backbone
table_gtma_few_shot:
  zero_shot: holds
  published: does not hold
  tuned: does not hold
  cocoop: cannot be told on this backbone
  anchors: does not hold
table_gtma_zero_shot:
  zero_shot: holds
  tuned: holds
  best: does not hold
  anchors: does not hold
table_openness:
  stability: does not hold
  extensibility: does not hold
  closed: cannot be told on this backbone
  gap: holds
takeaway_names:
  names: holds
  names_stable: holds
  orthogonality: does not hold
takeaway_universe:
  context: holds
  names: holds
  extensibility: does not hold
