title: The vocabulary scaling law
author: The vocabscale contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, venv, data, tests, vocabscale, README.md, "notebooks/*.py"]

# The book renders the executed notebooks; `make book` and `make reproduce` execute them.
execute:
  execute_notebooks: "off"

html:
  home_page_in_navbar: true
  use_multitoc_numbering: false

sphinx:
  extra_extensions: [sphinx.ext.autodoc, sphinx-mathjax-offline]
  config:
    autodoc_typehints: none
    autodoc_member_order: bysource
    default_role: code
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_context: { default_mode: light }
    myst_heading_anchors: 2
