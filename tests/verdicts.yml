# The verdict of each claim that its page's prose was written for. See test_book.py.
ablation_gtma:
  optimisation_published: holds
  purification_published: cannot be told
  adaptive_published: does not hold
  regulariser_published: does not hold
  optimisation_tuned: cannot be told
  purification_tuned: does not hold
  adaptive_tuned: does not hold
  regulariser_tuned: cannot be told
ablation_selector:
  random: cannot be told
  bi-search: cannot be told
  full: does not hold
  extensibility: cannot be told
ablation_svft:
  reselect: cannot be told
  per_class: cannot be told
  tuned_s: cannot be told
  tuned_e: does not hold
across_models:
  closed_0: cannot be told
  closed_1: cannot be told
  universe_0: cannot be told
  universe_1: holds
  universe_e_0: does not hold
  universe_e_1: does not hold
  context_0: holds
  context_1: holds
  orthogonality_0: cannot be told
  orthogonality_1: does not hold
  svft_0: holds
  svft_1: holds
  svft_e_0: does not hold
  svft_e_1: does not hold
  gtma_0: does not hold
  gtma_1: holds
  gated_0: holds
  gated_1: holds
  gated_2: cannot be told
  gated_svft_0: cannot be told
  gated_svft_1: holds
  prototype_0: holds
  prototype_1: cannot be told
  prototype_2: holds
curves_fine_grained:
  drop: holds
  stability: cannot be told
  accuracy: cannot be told
  extensibility: does not hold
curves_gtma_shots:
  open: cannot be told
  tuned: cannot be told
  published: cannot be told
  grows: cannot be told
forecast:
  covered: holds
  error_cifar100,wordnet: holds
  width_cifar100,wordnet: does not hold
  error_birds,ownnames: cannot be told
  width_birds,ownnames: cannot be told
  error_cifar100,wordnet,stitched: holds
  width_cifar100,wordnet,stitched: holds
  error_birds,ebird,stitched: holds
  width_birds,ebird,stitched: holds
  error_realclip,lvis: cannot be told
  width_realclip,lvis: does not hold
  error_gaussians,16dimensions: cannot be told
  width_gaussians,16dimensions: does not hold
frontier:
  names: holds
  context: holds
  universe: cannot be told
  svft: cannot be told
  svft_zero_shot: holds
  prototype: cannot be told
guarantee:
  mean: cannot be told
  confidence: cannot be told
  cross_fitted: holds
modal_asymmetry:
  asymmetry: holds
  per_image: does not hold
reduced_size:
  maple: holds
  cocoop: holds
  adversarial: cannot be told
scaling_law:
  proposition: holds
  equation: does not hold
  bound: holds
svft:
  stable: cannot be told
  stability: holds
  extensibility: does not hold
  stable_longer: holds
  stability_longer: cannot be told
table_backbones:
  gap: holds
  accuracy: holds
  ensemble: holds
table_full_vocabulary:
  adapter: cannot be told
  helps: holds
table_gtma_few_shot:
  tuned: cannot be told
  published: cannot be told
  pooled: cannot be told
  zero_shot_tuned: holds
  zero_shot: cannot be told
  cocoop: cannot be told
  nonsense: cannot be told
  anchors: cannot be told
table_gtma_zero_shot:
  tuned: cannot be told
  zero_shot: cannot be told
  best: does not hold
  anchors: cannot be told
table_openness:
  stability: does not hold
  extensibility: does not hold
  closed: cannot be told
  gap: cannot be told
takeaway_names:
  plain: cannot be told
  names: holds
  names_stable: cannot be told
  orthogonality: cannot be told
takeaway_universe:
  names: cannot be told
  context: holds
  extensibility: does not hold
which_method:
  acc_c_0: holds
  acc_universe_0: holds
  best_0: cannot be told
  capture_0: cannot be told
  acc_c_1: holds
  acc_universe_1: holds
  best_1: holds
  capture_1: cannot be told
  acc_c_2: holds
  acc_universe_2: holds
