site_name: fastcvi
site_description: Fast cluster validity indices for Python

theme:
  name: material
  font: false
  features: [content.code.copy]

validation:
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            show_root_heading: true
            show_source: false
            heading_level: 3

nav:
  - index.md
  - Guide:
      - scoring.md
      - selecting.md
      - embeddings.md
      - describing.md
      - segments.md
      - command-line.md
      - plots.md
      - dask.md
      - migrating.md
  - Methods:
      - indices.md
      - classical.md
      - distances.md
      - selection-rule.md
      - sledge.md
      - dcvi.md
      - mstdcvi.md
      - generators.md
      - papers.md
  - Reference:
      - api.md
      - input.md
      - saved-segments.md
      - performance.md
      - development.md
