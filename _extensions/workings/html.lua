-- What only the HTML needs.

local end_of_formula = require("./formulas").last_word

-- A formula stays on one line with the comma after it.
local function tied(inlines)
  for i = #inlines, 2, -1 do
    if inlines[i - 1].mathtype == "InlineMath" and inlines[i].t == "Str" then
      inlines[i - 1] = pandoc.Span({ inlines[i - 1], inlines:remove(i) }, { class = "tied" })
    end
  end
  return inlines
end

-- WebKit cannot scroll a formula, so each gets a box that can. Quarto gives one to a labelled formula.
local function boxed(inlines)
  for i, each in ipairs(inlines) do
    if each.mathtype == "DisplayMath" and end_of_formula(inlines, i) == i then
      inlines[i] = pandoc.Span(each)
    end
  end
  return inlines
end

-- A table that has no number gets a box to scroll in, as Quarto gives the others.
local scrolling = {
  traverse = "topdown",
  FloatRefTarget = function(float) return float, false end,
  Table = function(tbl) return pandoc.Div({ tbl }, { class = "scroll" }), false end,
}

-- Browsers leave no space around a function's name.
local function spaced(math)
  math.text =
    math.text:gsub("\\ln ", "\\,\\ln\\,"):gsub("\\ker ", "\\ker\\,"):gsub(" \\exp", "\\,\\exp")
  return math
end

-- A paragraph's margins would move the picture from under its read-out.
local function bare(div)
  if not div.classes:includes("panel") then return nil end
  div.content = { pandoc.Plain(div.content[1].content) }
  return div
end

-- Quarto adds jQuery and RequireJS from the network for any chunk that gives HTML, such as a
-- DataFrame. Only output with a script of its own can need them.
local function without_idle_scripts(doc)
  local has_script = false
  doc.blocks:walk({
    RawBlock = function(raw) has_script = has_script or raw.text:find("<script") end,
  })
  if has_script or not doc.meta["header-includes"] then return nil end
  local function unloaded(raw)
    raw.text = raw.text
      :gsub('<script src="https://[^"]*/require[^>]*></script>', "")
      :gsub('<script src="https://[^"]*/jquery[^>]*></script>', "")
      :gsub("<script[^>]*>define%('jquery'.-</script>", "")
    return raw
  end
  doc.meta = pandoc.Pandoc({}, doc.meta):walk({ RawBlock = unloaded }).meta
  return doc
end

return {
  scrolling,
  { Inlines = boxed },
  { Inlines = tied, Math = spaced, Div = bare, Pandoc = without_idle_scripts },
}
