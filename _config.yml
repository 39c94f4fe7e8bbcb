title: Aircraft Fault Diagnosis, Reproduced
author: the Aircraft Fault Diagnosis contributors
copyright: "2027"
only_build_toc_files: true

execute:
  execute_notebooks: "off"  # `hfd book` executes the chapters with papermill beforehand

repository:
  url: ""

launch_buttons:
  colab_url: ""

html:
  extra_footer: Text and figures are under CC BY 4.0, and code is under the MIT licence.

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline  # formulas render without a network
  config:
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    html_static_path: [book/_static]
    html_css_files: [book.css]
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
