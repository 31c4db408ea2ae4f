-- The last filter, which only the HTML needs. It undoes what pack.lua did to the tables.

if FORMAT ~= "html" then return {} end

local function unpacked(tbl)
  local first = tbl.bodies[1] and tbl.bodies[1].body[1]
  local raw = first and first.cells[1] and first.cells[1].contents[1]
  if not raw or raw.format ~= "packed-rows" then return nil end
  local function cell(text) return pandoc.Cell({ pandoc.Plain({ pandoc.Str(text) }) }) end
  tbl.bodies[1].body = pandoc.List.map(pandoc.json.decode(raw.text), function(texts, number)
    return pandoc.Row(pandoc.List.map(texts, cell), { class = number % 2 == 0 and "even" or "odd" }) -- Quarto marks rows so.
  end)
  return tbl
end

-- Quarto parses the finished page three more times, and most of its tags are MathML. So each
-- formula passes as a comment, which Workings then opens. Alt text and citations need real ones.
local function with_formulas_in_comments(blocks)
  local function walk(replace)
    local function whole(element) return element, false end
    return blocks:walk({
      traverse = "topdown",
      Math = replace,
      Image = whole,
      Figure = whole,
      Cite = whole,
    })
  end
  local formulas, written = pandoc.Inlines({}), pandoc.List({})
  walk(function(math) formulas:insert(math) end)
  local html = pandoc.write(
    pandoc.Pandoc({ pandoc.Plain(formulas) }),
    "html",
    { html_math_method = "mathml", wrap_text = "none" }
  )
  for mathml in html:gmatch("<math.-</math>") do
    written:insert(mathml)
  end
  if #written ~= #formulas then return blocks end
  return walk(
    function() return pandoc.RawInline("html", "<!--formula " .. written:remove(1) .. "-->") end
  )
end

return {
  Pandoc = function(doc)
    doc = doc:walk({ Table = unpacked })
    if PANDOC_WRITER_OPTIONS.html_math_method == "mathml" then
      doc.blocks = with_formulas_in_comments(doc.blocks)
    end
    return doc
  end,
}
