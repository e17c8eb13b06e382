# The claims that the two papers' texts make. Each is a difference in `metric` between the method
# `better` and each of its `rivals`, or the metric itself where there is no rival. Several `better`
# methods are readings of one method. `figure` is the paper's own difference, on the dataset that
# the book has. `below` makes the claim a bound. `suite` names the tasks that show if it carries over.

lost:
  text: With no tuning, CLIP loses accuracy when distractors join its vocabulary.
  short: "Loss with no tuning"
  page: table_backbones
  source: Table 1
  metric: lost
  better: [Zero-shot]
  figure: 7.7
  suite: main
size:
  text: A larger model loses a little less to the distractors.
  short: "Larger model"
  page: table_backbones
  source: Table 1
  metric: delta_s
  better: [Zero-shot]
  rivals: [Zero-shot on the smaller model]
  figure: 1.4
universe_names:
  text: Names are more stable when they are tuned against the whole universe.
  short: "Universe, names: Acc-S"
  page: takeaway_universe
  source: Table 1
  metric: acc_s
  better: [Names (U)]
  rivals: [Names]
  figure: 5.0
  suite: main
universe_context:
  text: A context is more stable when it is tuned against the whole universe.
  short: "Universe, context: Acc-S"
  page: takeaway_universe
  source: Table 1
  metric: acc_s
  better: [CoOp (U)]
  rivals: [CoOp]
  figure: 3.7
  suite: main
universe_extensible:
  text: Names are more extensible when they are tuned against the whole universe.
  short: "Universe, names: Acc-E"
  page: takeaway_universe
  source: Table 1
  metric: acc_e
  better: [Names (U)]
  rivals: [Names]
  figure: 2.0
  suite: main
names_closed:
  text: Against the universe, tuned names are more accurate among the targets than a tuned context.
  short: "Names or context: Acc-C"
  page: takeaway_names
  source: Table 1
  metric: acc_c
  better: [Names (U)]
  rivals: [CoOp (U)]
  figure: 1.5
  suite: main
names_stable:
  text: Against the universe, tuned names are more stable than a tuned context.
  short: "Names or context: Acc-S"
  page: takeaway_names
  source: Table 1
  metric: acc_s
  better: [Names (U)]
  rivals: [CoOp (U)]
  figure: 2.4
  suite: main
names_extensible:
  text: Against the universe, tuned names are more extensible than a tuned context.
  short: "Names or context: Acc-E"
  page: takeaway_names
  source: Table 1
  metric: acc_e
  better: [Names (U)]
  rivals: [CoOp (U)]
  figure: 8.2
  suite: main
orthogonal_stable:
  text: The orthogonality term makes tuned names more stable.
  short: "Orthogonality: Acc-S"
  page: takeaway_names
  source: Table 1
  metric: acc_s
  better: [Names + orth (U)]
  rivals: [Names (U)]
  figure: 2.4
  suite: main
orthogonal_extensible:
  text: The orthogonality term makes tuned names more extensible.
  short: "Orthogonality: Acc-E"
  page: takeaway_names
  source: Table 1
  metric: acc_e
  better: [Names + orth (U)]
  rivals: [Names (U)]
  figure: 2.3
  suite: main
gap:
  text: Names that are tuned by both takeaways lose less to distractors than the untuned model.
  short: "Both takeaways"
  page: table_openness
  source: Table 1
  metric: delta_s
  better: [Names + orth (U)]
  rivals: [Zero-shot]
  figure: 5.1
  suite: main
svft_drop:
  text: SVFT loses under two points when all the names join.
  page: curves_fine_grained
  source: Fig. 4
  metric: drop
  better: [SVFT]
  below: 2
  suite: main
svft_stable:
  text: SVFT is more stable than zero-shot, CoOp, CLIP-Adapter, FSNL and plain name tuning.
  page: curves_fine_grained
  source: Fig. 4
  metric: acc_s
  better: [SVFT]
  rivals: [Zero-shot, CoOp, CLIP-Adapter, FSNL, Names]
  suite: main
svft_deep:
  text: SVFT is more stable than MaPLe and CoCoOp.
  page: curves_fine_grained
  source: Fig. 4
  metric: acc_s
  better: [SVFT]
  rivals: [MaPLe, CoCoOp]
  suite: small
svft_extensible:
  text: With orthogonality, SVFT is more extensible than zero-shot, CoOp, CLIP-Adapter and FSNL.
  page: curves_fine_grained
  source: Fig. 4
  metric: acc_e
  better: [SVFT + orth, "SVFT, orth in the choice"]
  rivals: [Zero-shot, CoOp, CLIP-Adapter, FSNL]
  suite: main
adapter_universe:
  text: CLIP-Adapter is more accurate among all names when it is trained with all of them.
  page: curves_fine_grained
  source: Section 6.2
  metric: acc_universe
  better: [CLIP-Adapter (U)]
  rivals: [CLIP-Adapter]
  suite: main
adversarial_adapter:
  text: On an adversarial vocabulary, SVFT beats CLIP-Adapter that was trained with all names.
  short: "SVFT over CLIP-Adapter"
  page: curves_fine_grained
  source: Section 6.2
  metric: adversarial
  better: [SVFT]
  rivals: [CLIP-Adapter (U)]
  figure: 17.4
  suite: main
adversarial_maple:
  text: On an adversarial vocabulary, SVFT beats MaPLe that was trained with all names.
  short: "SVFT over MaPLe"
  page: curves_fine_grained
  source: Section 6.2
  metric: adversarial
  better: [SVFT]
  rivals: [MaPLe (U)]
  figure: 36.6
  suite: small
greedy:
  text: A greedy choice of names is more stable than bi-search, a random choice or all names.
  page: ablation_selector
  source: Fig. 5
  metric: acc_s
  better: [Greedy]
  rivals: [Bi-search, Random, Full]
  suite: selectors
asymmetry:
  text: Image features tell apart classes whose names the text tower cannot tell apart.
  page: table_gtma_few_shot
  source: GTMA, Section 1
  metric: ood
  better: [Nearest mean]
  rivals: [Zero-shot]
  suite: hard
gtma_gain:
  text: GTMA raises the accuracy on unfamiliar classes by 15 points or more over the untuned model.
  short: "GTMA over zero-shot"
  page: table_gtma_few_shot
  source: GTMA, Abstract
  metric: ood
  better: &readings ["GTMA, literal", "GTMA, from the name"]
  rivals: [Zero-shot]
  figure: 15
  suite: hard
gtma_open:
  text: Among all names, GTMA is more accurate than the few-shot baselines.
  short: "GTMA over its rivals"
  page: table_gtma_few_shot
  source: GTMA, Table 1
  metric: open
  better: *readings
  rivals: [CoOp, CoCoOp, CLIP-Adapter, FSNL]
  figure: 5.4
  suite: hard
gtma_grows:
  text: GTMA's accuracy on unfamiliar classes grows with the number of shots.
  page: curves_gtma_shots
  source: GTMA, Fig. 2
  metric: growth
  better: *readings
  suite: shots
gtma_leads:
  text: Among all names, GTMA leads the few-shot baselines at every number of shots.
  page: curves_gtma_shots
  source: GTMA, Fig. 2
  metric: open
  better: *readings
  rivals: [CoOp, CLIP-Adapter, FSNL]
  within: shots
  suite: shots
unlabelled_gain:
  text: With unlabelled images, GTMA is more accurate than the untuned model.
  short: "No labels, over zero-shot"
  page: table_gtma_zero_shot
  source: GTMA, Table 2
  metric: acc_c
  better: ["GTMA, unlabelled"]
  rivals: [Zero-shot]
  figure: 6.2
  suite: unlabelled
unlabelled_best:
  text: With unlabelled images, GTMA is more accurate than TransCLIP and FSNL.
  short: "No labels, over its rivals"
  page: table_gtma_zero_shot
  source: GTMA, Table 2
  metric: acc_c
  better: ["GTMA, unlabelled"]
  rivals: [TransCLIP, "FSNL, clusters"]
  figure: 0.6
  suite: unlabelled
optimisation:
  text: Optimising the pseudo-word raises GTMA's accuracy among all names.
  short: "GTMA's optimisation"
  page: ablation_gtma
  source: GTMA, Table 3
  metric: open
  better: ["GTMA, literal"]
  rivals: [No optimisation]
  figure: 9.3
  suite: hard
purification:
  text: Purifying the anchor raises GTMA's accuracy among all names.
  short: "GTMA's purification"
  page: ablation_gtma
  source: GTMA, Table 3
  metric: open
  better: ["GTMA, literal"]
  rivals: [No purification]
  figure: 9.2
  suite: hard
adaptive:
  text: The adaptive step size raises GTMA's accuracy among all names.
  short: "GTMA's adaptive step"
  page: ablation_gtma
  source: GTMA, Table 3
  metric: open
  better: ["GTMA, literal"]
  rivals: [No adaptive step]
  figure: 8.8
  suite: hard
regulariser:
  text: The regulariser raises GTMA's accuracy among all names.
  short: "GTMA's regulariser"
  page: ablation_gtma
  source: GTMA, Table 3
  metric: open
  better: ["GTMA, literal"]
  rivals: [No regulariser]
  figure: 8.0
  suite: hard
