title: The vocabulary scaling law
author: The vocabscale contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, venv, data, tests, vocabscale, vocabtool, vocablab, notebooks/text, README.md, CHANGELOG.md, "notebooks/*.py"]

# The book renders the executed notebooks; `make book` and `make reproduce` execute them.
execute:
  execute_notebooks: "off"

html:
  home_page_in_navbar: true
  use_multitoc_numbering: false

sphinx:
  local_extensions: { code_last: book/_ext }
  config:
    # The whole list, in place of Jupyter Book's, whose sphinx_thebe throws an error on every page.
    extensions:
      - code_last
      - jupyter_book
      - myst_nb
      - sphinx.ext.autodoc
      - sphinx-mathjax-offline
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxarg.ext
    autodoc_typehints: none
    autodoc_member_order: bysource
    default_role: code
    html_static_path: [book/_static]
    html_css_files: [book.css, figures.css]
    html_js_files: [book.js, score-table.js, explore.js]
    html_context: { default_mode: auto }
    myst_heading_anchors: 3
    myst_ref_domains: [std, py]  # links never point into the domain of sphinxarg, which would warn
    nb_render_markdown_format: myst
