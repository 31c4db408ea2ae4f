# Workings owns this folder, and replaces it. To change the look, copy report.css or
# typst-template.typ to templates/style/, and edit the copy.
title: Workings
author: The Workings developers
version: 1.0.0
quarto-required: ">=1.9.0"
contributes:
  # As a type of project, it keeps the formats' usual names, so `--to typst` gets the filters too.
  project:
    project:
      type: default
      output-dir: _output
      render: [report.qmd]
      # Quarto would make a bare hook.lua an absolute path, and then cut that at its first space.
      pre-render: _extensions/workings/hook.lua
      post-render: _extensions/workings/hook.lua
    execute:
      echo: false
      output: asis
      daemon: false
    from: markdown+tex_math_single_backslash
    link-citations: true
    html-table-processing: none
    filters:
      - {at: pre-ast, path: _extensions/workings/pack.lua}
      - _extensions/workings/report.lua
      - {at: post-finalize, path: _extensions/workings/unpack.lua}
    format:
      html:
        minimal: true
        theme: none
        template: _extensions/workings/page.html
        section-divs: true
        toc: true
        toc-depth: 2
        html-math-method: mathml
        embed-resources: true
      typst:
        citeproc: true
        papersize: us-letter
        template-partials:
          - _extensions/workings/typst-template.typ
          - _extensions/workings/typst-show.typ
          - _extensions/workings/page.typ
