-- What keeps the PDF's pages full without parting things that belong together. It uses only
-- Typst's own functions, so it holds with any template.

local formulas = require("./formulas")
local pages = {}
local LINE = 95 -- A line holds about this many characters.
local ROW_OF_PANELS, CAPTION = 11, 4 -- These are heights, in lines.
local FLOAT = "#place(bottom + center, float: true, clearance: 1.1em)["

local function block(code) return pandoc.RawBlock("typst", code) end
local function inline(code) return pandoc.RawInline("typst", code) end
local function is_display(element) return element.mathtype == "DisplayMath" end
local function is_blank(element) return element.t == "Space" or element.t == "SoftBreak" end
local function quarto_kind(element)
  return element.attributes and element.attributes.__quarto_custom_type
end

-- What is known of a block before it is set. Its height is a guess, in lines.
local function survey(element)
  local class = element.t == "Div" and element.classes[1]
  local found = {
    opens_section = element.t == "Header" or class == "asked" or class == "answer",
    kind = quarto_kind(element),
    is_barrier = element.t == "Header" and element.level <= 2,
  }
  local rows_of_panels, rows, displays = 0, 0, 0
  -- A page break cannot stand inside a Typst block, and an author's own rule would end with it.
  local function bar_if(holds) found.is_barrier = found.is_barrier or holds end
  pandoc.Blocks({ element }):walk({
    RawBlock = function(raw) bar_if(raw.format == "typst") end,
    RawInline = function(raw) bar_if(raw.format == "typst") end,
    Span = function(span) bar_if(quarto_kind(span) == "Shortcode") end,
    Div = function(div)
      bar_if(div.classes:includes("landscape"))
      if div.classes:includes("panels") then
        rows_of_panels = math.ceil(#div.content / pages.across(div))
      end
    end,
    CodeBlock = function() bar_if(true) end, -- A figure would part the listing.
    Table = function(tbl) rows = rows + (tbl.bodies[1] and #tbl.bodies[1].body or 0) end,
    Math = function(math) displays = displays + (is_display(math) and 1 or 0) end,
  })
  found.is_figure = rows_of_panels > 0 and found.kind == "FloatRefTarget"
  found.height = found.is_figure and rows_of_panels * ROW_OF_PANELS + CAPTION
    or math.max(#pandoc.utils.stringify(element) / LINE, rows) + 2 * displays
  return found
end

-- How many of these panels stand in a row.
function pages.across(panels)
  return math.min(#panels.content, panels.content[1].classes:includes("narrow") and 3 or 2)
end

-- The blocks around a figure that are as tall as it is: those before it first, and then those after.
local function company(surveys, position)
  local first, last, lacking = position, position, surveys[position].height
  local function joins(other)
    if lacking <= 0 or not other or other.is_barrier then return false end
    lacking = lacking - (other.is_figure and 0 or other.height)
    return true
  end
  while first > 1 and not surveys[first - 1].opens_section and joins(surveys[first - 1]) do
    first = first - 1
  end
  while joins(surveys[last + 1]) do
    last = last + 1
  end
  while surveys[last].opens_section do
    last = last - 1
  end
  -- A theorem can stick to its proof only if both are inside or both are outside.
  local function is_proved(at)
    local theorem, proof = surveys[at] or {}, surveys[at + 1] or {}
    return theorem.kind == "Theorem"
      and proof.kind == "Proof"
      and not (theorem.is_barrier or proof.is_barrier)
  end
  return is_proved(first - 1) and first - 1 or first, is_proved(last) and last + 1 or last
end

-- Each figure floats to the foot of a Typst block that holds its company. So it stays about where it
-- was written if all of that fits on the page. If not, the text fills the page, and the figure still
-- cannot pass the next question.
function pages.float_figures(doc)
  local surveys, anchor = pandoc.List.map(doc.blocks, survey), 1
  for position, found in ipairs(surveys) do
    if found.is_figure then
      local first, last = company(surveys, position)
      for index = first, last do
        surveys[index].is_enclosed = true
      end
      for index = first, last - 1 do
        surveys[index].is_tied_to_next = true
      end
      anchor = math.max(anchor, first) -- Figures keep their order.
      surveys[anchor].floats = pandoc.List(surveys[anchor].floats or {})
        .. { block(FLOAT), doc.blocks[position], block("]") }
    end
  end
  local set, is_open = pandoc.Blocks({}), false
  for position, found in ipairs(surveys) do
    if found.is_enclosed and not is_open then set:insert(block("#block(width: 100%)[")) end
    set:extend(found.floats or {})
    if not found.is_figure then set:insert(doc.blocks[position]) end
    if found.is_enclosed and not found.is_tied_to_next then set:insert(block("]")) end
    is_open = found.is_tied_to_next
  end
  doc.blocks = set
  return doc
end

-- A formula in a paragraph of its own has its lead-in in the one before.
local function joined_to_lead_ins(blocks)
  for i = #blocks, 2, -1 do
    if
      blocks[i].t == "Para"
      and is_display(blocks[i].content[1] or {})
      and blocks[i - 1].t == "Para"
    then
      blocks[i - 1].content:extend(blocks:remove(i).content)
    end
  end
  return blocks
end

-- Typst never leaves a paragraph's last line alone on a page. So a formula that is set as the last
-- line of its lead-in takes the line before along, and no more than that. A long derivation would
-- leave a hole, so it may break between rows, and an empty last line holds room for the first row.
local function with_lead_in(lead_in, formula)
  local _, breaks = formula[1].text:gsub("\\\\", "")
  local before = "#box(width: 100%, inset: (top: 0.35em))["
  if #formula == 1 and breaks >= 2 and formula[1].text:match("^%s*\\begin{aligned}") then
    before = (#lead_in > 0 and "#box(height: 4em)#v(-4.6em)" or "")
      .. "#[#show math.equation: set block(breakable: true);"
  end
  if #lead_in > 0 then before = "#linebreak()" .. before end
  return lead_in
    .. pandoc.Inlines(inline(before))
    .. formula
    .. pandoc.Inlines(inline("];#parbreak();"))
end

local function with_formulas_held(para)
  local words, set, lead_in, i = para.content, pandoc.Inlines({}), pandoc.Inlines({}), 1
  while words[i] do
    local last = is_display(words[i]) and formulas.last_word(words, i)
    if last then
      set:extend(with_lead_in(lead_in, pandoc.Inlines({ table.unpack(words, i, last) })))
      lead_in = pandoc.Inlines({})
    elseif #lead_in > 0 or not is_blank(words[i]) then
      lead_in:insert(words[i])
    end
    i = (last or i) + 1
  end
  return #set > 0 and pandoc[para.t](set .. lead_in) or nil
end

local function with_its_proof(blocks)
  for i = #blocks - 1, 1, -1 do
    if quarto_kind(blocks[i]) == "Theorem" and quarto_kind(blocks[i + 1]) == "Proof" then
      blocks:insert(i + 1, block("]"))
      blocks:insert(i, block("#block(width: 100%, sticky: true)["))
    end
  end
  return blocks
end

pages.join_lead_ins = { Blocks = joined_to_lead_ins }
pages.keep_together =
  { Para = with_formulas_held, Plain = with_formulas_held, Blocks = with_its_proof }
return pages
