format: jb-book
root: book/index
parts:
  - caption: The first path
    chapters:
      - file: book/metrics
      - file: book/law
      - file: book/svft
      - file: book/gtma
      - file: notebooks/scorecard
  - caption: The law, measured
    chapters:
      - file: notebooks/worked_example
      - file: notebooks/explore
      - file: notebooks/scaling_law
      - file: notebooks/law_causes
      - file: notebooks/forecast
  - caption: The scaling-law paper, tested
    chapters:
      - file: notebooks/svft_walkthrough
      - file: notebooks/baselines
      - file: notebooks/table_backbones
      - file: notebooks/table_openness
      - file: notebooks/takeaway_universe
      - file: notebooks/takeaway_names
      - file: notebooks/curves_fine_grained
      - file: notebooks/ablation_selector
      - file: notebooks/ablation_svft
  - caption: The GTMA paper, tested
    chapters:
      - file: notebooks/gtma_walkthrough
      - file: notebooks/table_gtma_few_shot
      - file: notebooks/curves_gtma_shots
      - file: notebooks/table_gtma_zero_shot
      - file: notebooks/ablation_gtma
  - caption: Beyond the papers
    chapters:
      - file: notebooks/svft
      - file: notebooks/across_models
      - file: notebooks/frontier
      - file: notebooks/which_method
      - file: notebooks/your_data
      - file: notebooks/speed
  - caption: The record
    chapters:
      - file: book/choices
      - file: notebooks/settings
      - file: notebooks/recompute
  - caption: Reference
    chapters:
      - file: book/glossary
      - file: book/running
      - file: book/extending
      - file: book/own_data
      - file: book/commands
      - file: book/formats
      - file: book/api
      - file: book/credits
