-- Applies the project's own templates/style/report.css and typst-template.typ.

local read = require("./project").read
local OUR_CSS, OWN_CSS = "_extensions/workings/report.css", "templates/style/report.css"
local OWN_TYPST = "templates/style/typst-template.typ"

local function is_in_options(stylesheet)
  local listed = PANDOC_WRITER_OPTIONS.variables.css or {}
  if type(listed) ~= "table" then listed = { listed } end
  return pandoc.List(listed):map(tostring):includes(stylesheet)
end

-- A whole copy of our stylesheet takes its place. Any other is laid over it.
local function with_stylesheets(meta)
  local own = read(OWN_CSS)
  local is_whole = own and own:find("math.woff2", 1, true)
  meta["workings-css"] = not (is_whole or is_in_options(OUR_CSS)) and OUR_CSS or nil
  meta["project-css"] = own and not is_in_options(OWN_CSS) and OWN_CSS or nil
  return meta
end

-- It is a Pandoc template, as ours is. It follows ours, so its definitions are the ones that count.
local function include_typst(meta)
  local own = read(OWN_TYPST)
  if not own then return end
  local function as_typst(content)
    return pandoc.write(pandoc.Pandoc(content), "typst"):match("^(.-)%s*$")
  end
  local context = pandoc.template.meta_to_context(
    meta,
    as_typst,
    function(inlines) return as_typst({ pandoc.Plain(inlines) }) end
  )
  quarto.doc.include_text(
    "in-header",
    pandoc.template.apply(pandoc.template.compile(own), context):render()
  )
end

return { Meta = quarto.doc.is_format("typst") and include_typst or with_stylesheets }
