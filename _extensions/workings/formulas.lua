-- Where a formula ends, and how it reads aloud.

local formulas = {}
local ENTITIES = { lt = "<", gt = ">", amp = "&", quot = '"', ["#39"] = "'", ["#8289"] = "" }
local POWERS = { ["2"] = "squared", ["⊤"] = "transposed", ["′"] = "prime", ["*"] = "star" }
local RANGES = { ["∑"] = "the sum", ["∏"] = "the product", ["∫"] = "the integral" }

local function group(words)
  return words:find(" ") and not words:match("^%b()$") and "(" .. words .. ")" or words
end

local function scripted(base, below, above)
  if RANGES[base] then
    return RANGES[base]
      .. (below and (above and " from " or " over ") .. below or "")
      .. (above and " to " .. above or "")
      .. " of"
  end
  local power = above and " " .. (POWERS[above] or "to the power " .. group(above))
  return base .. (below and " sub " .. group(below) or "") .. (power or "")
end

local READINGS = {
  msub = scripted,
  msubsup = scripted,
  munder = scripted,
  munderover = scripted,
  msup = function(base, above) return scripted(base, nil, above) end,
  mover = function(base, above) return base .. " with " .. above .. " above" end,
  mfrac = function(top, bottom) return "(" .. group(top) .. " over " .. group(bottom) .. ")" end,
  msqrt = function(...) return "the square root of " .. group(table.concat({ ... }, " ")) end,
  mroot = function(base, degree) return "root " .. degree .. " of " .. group(base) end,
  mtable = function(...) return table.concat({ ... }, "; ") end,
  annotation = function() return "" end,
}

local function read(mathml)
  local open = pandoc.List({ pandoc.List({}) })
  for closes, tag, ends, text in mathml:gmatch("<(/?)(%w+)[^>]-(/?)>([^<]*)") do
    if closes == "" then open:insert(pandoc.List({ (text:gsub("&([#%w]+);", ENTITIES)) })) end
    if closes ~= "" or ends ~= "" then
      local parts = open:remove()
      local words = READINGS[tag] and READINGS[tag](table.unpack(parts, 2))
        or table.concat(parts, " ")
      open[#open]:insert((words:gsub("[ \n]+", " "):gsub("^ ", ""):gsub(" $", "")))
    end
  end
  return (table.concat(open[1], " "):gsub("([(%[]) ", "%1"):gsub(" ([%]),.])", "%1"))
end

-- Each of the document's formulas in words and plain symbols, by its TeX.
function formulas.readings(doc)
  local all, readings = pandoc.Inlines({}), {}
  doc:walk({ Math = function(math) all:insert(math) end })
  local html = pandoc.write(
    pandoc.Pandoc({ pandoc.Plain(all) }),
    "html",
    { html_math_method = "mathml", wrap_text = "none" }
  )
  local following = html:gmatch("<math.-</math>")
  for _, math in ipairs(all) do
    readings[math.text] = read(following() or "")
  end
  return readings
end

-- The position of the last word of a formula's label, or of the formula if it has none.
function formulas.last_word(words, position)
  local last = position + ((words[position + 1] or {}).t == "Space" and 2 or 1)
  if not (words[last] and words[last].t == "Str" and words[last].text:match("^{#")) then
    return position
  end
  while words[last + 1] and not pandoc.utils.stringify(words[last]):match("}") do
    last = last + 1
  end
  return last
end

return formulas
