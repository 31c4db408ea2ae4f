-- Quarto's filters and ours visit every word and every space some forty times, which would be most
-- of a render. So each run of ordinary words first becomes one element. The report is the same.

-- Braces belong to a label or to attributes, colons may be a broken fence, and "=" is tied later.
local function is_ordinary(word) return not (word == "=" or word:find("[{}]") or word:find(":::", 1, true)) end

local function joined(inlines)
  if #inlines < 3 then return nil end
  local set, run, kinds = {}, {}, inlines:map(function(element) return element.t end)
  local function close_run()
    if run[1] then set[#set + 1], run = pandoc.Str(table.concat(run, " ")), {} end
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

-- A filter of the author's own may look for single words, so it is given them.
local filters = _G.param and _G.param("quarto-filters", {}).entryPoints or {}
if #filters ~= 2 then return {} end

-- A citation keeps its words too, since citeproc reads "secs. 3 and 4" one word at a time.
local outside_citations = { traverse = "topdown", Inlines = joined, Cite = function(cite) return cite, false end }

return {
  Pandoc = function(doc)
    doc.blocks = doc.blocks:walk(outside_citations)
    return doc
  end,
}
