site_name: playfit
use_directory_urls: false  # so that the built pages open from disk
strict: true
validation:
  anchors: warn
  unrecognized_links: warn
hooks: [docs/site/hooks.py]
exclude_docs: /site/*.py
not_in_nav: /examples/
watch: [README.md, CONTRIBUTING.md, src]

theme:
  name: readthedocs
  highlightjs: false  # which would be fetched from another host
extra_css: [site/style.css]

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: { warn_unknown_params: false }  # tests/test_docstrings.py checks the names
            filters: ["!^_"]
            heading_level: 3
            inherited_members: [population, save, with_code]
            members_order: source
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
