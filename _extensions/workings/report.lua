-- Fits the chunks' output together into a report. Each step is a module beside this file.

local format = quarto.doc.is_format("typst") and "typst"
  or quarto.doc.is_format("html") and "html"
  or "word"
local further, sections, tex = require("./further"), require("./sections"), require("./tex")

local steps = pandoc.List({
  { Pandoc = sections.select },
  { Div = sections.unwrap_given },
  { Div = further.flatten },
  tex.labels,
  tex.set,
  { Pandoc = tex.refuse_bad_maths },
  tex.tick,
})
steps:extend(require("./references"))
steps:insert(require("./typography"))
steps:insert(require("./overrides"))
steps:insert({ Pandoc = function(doc) return sections.assemble(doc, format) end })
steps:insert({ Pandoc = function(doc) return further.place(doc, format) end })
steps:extend(require("./" .. format))
return steps
