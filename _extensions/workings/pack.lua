-- Quarto's filters and ours visit every word, space and cell some forty times, which would be most
-- of a render. So this first filter packs them into fewer elements. The report is the same.

-- A filter that the author has added or edited may look for single words or cells.
local filters = _G.param and _G.param("quarto-filters", {}).entryPoints or {}
local is_usual = #filters == 3 and filters[3].path:match("_extensions.workings.unpack%.lua$")
if not is_usual then return {} end

-- Braces belong to a label or to attributes, colons may be a broken fence, and "=" is tied later.
local function is_ordinary(word)
  return not (word == "=" or word:find("[{}]") or word:find(":::", 1, true))
end

local function joined(inlines)
  if #inlines < 3 then return nil end
  local set, run, kinds = {}, {}, inlines:map(function(element) return element.t end)
  local function close_run()
    if run[1] then
      set[#set + 1], run = pandoc.Str(table.concat(run, " ")), {}
    end
  end
  -- A word that touches what comes before it, as a comma does a formula, stays by itself.
  local function word_at(i)
    local stands_free = i == 1 or kinds[i - 1] == "Space" or kinds[i - 1] == "SoftBreak"
    local word = stands_free and kinds[i] == "Str" and inlines[i].text
    return word and is_ordinary(word) and word
  end
  local word, following = nil, word_at(1)
  for i, element in ipairs(inlines) do
    word, following = following, word_at(i + 1)
    if word then
      run[#run + 1] = word
    elseif not (run[1] and following and kinds[i] == "Space") then
      close_run()
      set[#set + 1] = element
    end
  end
  close_run()
  return set
end

-- The text of a cell, if it has only ordinary words.
local function words_in(cell)
  local blocks = cell.contents
  if #blocks ~= 1 or blocks[1].t ~= "Plain" then return nil end
  for _, element in ipairs(blocks[1].content) do
    if not (element.t == "Space" or element.t == "Str" and is_ordinary(element.text)) then
      return nil
    end
  end
  return pandoc.utils.stringify(blocks[1])
end

-- A body of such cells becomes one cell, until unpack.lua. The PDF's filters need the cells.
local function packed(tbl)
  if FORMAT ~= "html" or #tbl.bodies ~= 1 then return nil end
  local rows, width = pandoc.List({}), #tbl.colspecs
  for _, row in ipairs(tbl.bodies[1].body) do
    local texts = pandoc.List({})
    for _, cell in ipairs(row.cells) do
      texts[#texts + 1] = words_in(cell)
    end
    if #texts ~= width then return nil end
    rows:insert(texts)
  end
  tbl.bodies[1].body =
    { pandoc.Row({ pandoc.Cell({ pandoc.RawBlock("packed-rows", pandoc.json.encode(rows)) }) }) }
  return tbl
end

-- A citation keeps its words, since citeproc reads "secs. 3 and 4" one word at a time.
local packing = {
  traverse = "topdown",
  Inlines = joined,
  Table = packed,
  Cite = function(cite) return cite, false end,
}

return {
  Pandoc = function(doc)
    doc.blocks = doc.blocks:walk(packing)
    return doc
  end,
}
