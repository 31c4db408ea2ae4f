-- LaTeX that an author types by habit. Pandoc would drop it without a word, so it is either set
-- in every format or refused.

local stop, front = require("./project").stop, require("./project").front
local tex = {}

-- Each maths environment is set as one that every format can show inside a formula.
local ENVIRONMENTS = {
  align = "aligned",
  flalign = "aligned",
  alignat = "aligned",
  eqnarray = "aligned",
  gather = "gathered",
  multline = "gathered",
  equation = "",
  displaymath = "",
  aligned = "aligned",
  split = "aligned",
  gathered = "gathered",
}
-- Definitions have been applied already, and the house style decides sizes and spacing.
local DEFINITIONS =
  pandoc.List({ "newcommand", "renewcommand", "providecommand", "def", "DeclareMathOperator" })
local SPACING = pandoc.List({
  "noindent",
  "indent",
  "centering",
  "smallskip",
  "medskip",
  "bigskip",
  "vspace",
  "hspace",
  "hfill",
  "quad",
  "qquad",
  "small",
  "footnotesize",
  "normalsize",
  "large",
  "Large",
})
local KINDS = {
  eq = "eq",
  eqn = "eq",
  tab = "tbl",
  tbl = "tbl",
  fig = "fig",
  thm = "thm",
  lem = "lem",
  sec = "sec",
}
local PAGE_BREAKS = pandoc.List({ "newpage", "clearpage", "pagebreak" })
local tags, typed = {}, {} -- These hold each label's \tag, and each changed formula as it was typed.

local function is_tex(raw) return raw.format == "tex" or raw.format == "latex" end
local function inside(group) return group:sub(2, -2) end

-- Quarto's id for a LaTeX label such as tab:errors. One without a known prefix is an equation's.
local function id_of(label)
  local prefix, rest = label:match("^(%l+)[:-](.+)")
  return (KINDS[prefix] or "eq") .. "-" .. (KINDS[prefix] and rest or label):gsub("[^%w_-]", "-")
end

-- The environment that a whole text is wrapped in, and what it holds.
local function unwrapped(text)
  local name, star, body = text:match("^%s*\\begin{(%a+)(%*?)}(.*)\\end{%1%2}%s*$")
  if not ENVIRONMENTS[name] or body:find("\\end{" .. name .. star .. "}", 1, true) then
    return nil, text
  end
  if name == "alignat" then body = body:gsub("^%b{}", "") end
  if name == "eqnarray" then body = body:gsub("&([^&]-)&", "&%1") end
  if ENVIRONMENTS[name] == "" then return unwrapped(body) or "", select(2, unwrapped(body)) end
  return ENVIRONMENTS[name], body
end

-- A row ends at a \\ that is outside every group and inner environment.
local function rows_of(body)
  local rows, row, depth = pandoc.List({}), "", 0
  for piece in (body .. "\\\\"):gmatch("(.-)\\\\") do
    local function count(pattern) return select(2, piece:gsub("\\[{}]", ""):gsub(pattern, "")) end
    row, depth = row .. piece, depth + count("{") + count("\\begin") - count("}") - count("\\end")
    if depth > 0 then
      row = row .. "\\\\"
    else
      rows:insert(row)
      row = ""
    end
  end
  if row ~= "" or #rows == 0 then rows:insert(row) end
  if #rows > 1 and not rows[#rows]:find("%S") then rows:remove() end
  return rows
end

-- A row without its marks, then its tag as it is to be printed, and its label.
local function marks_of(row)
  local star, tag = row:match("\\tag(%*?)%s*(%b{})")
  local label = row:match("\\label%s*(%b{})")
  for _, mark in ipairs({
    "\\tag%*?%s*%b{}",
    "\\label%s*%b{}",
    "\\nonumber",
    "\\notag",
    "^%[[%d.]+%a%a%]",
  }) do
    row = row:gsub(mark, "")
  end
  return row,
    tag and (star == "" and "(" .. inside(tag) .. ")" or inside(tag)),
    label and inside(label)
end

-- Pandoc does not know \mbox, and would run the cells of an array together in the PDF.
local function respelt(formula)
  return (
    formula
      :gsub("\\mbox", "\\text")
      :gsub("\\begin{array}%s*%b{}", "\\begin{matrix}")
      :gsub("\\end{array}", "\\end{matrix}")
      :gsub("\\hline", "")
  )
end

-- Quarto numbers whole formulas, so a formula ends after each row that needs a number.
local function displayed(text)
  local environment, body = unwrapped(text)
  local rows, inlines, waiting = rows_of(body), pandoc.Inlines({}), pandoc.List({})
  local _, labels = body:gsub("\\label", "")
  local number = nil
  for position, typed_row in ipairs(rows) do
    local row, tag, label = marks_of(typed_row)
    waiting:insert(row .. (tag and " \\qquad \\text{" .. tag .. "}" or ""))
    if label and tag then
      tags[label] = tag
    elseif label then
      number = id_of(label):gsub("^%l+", "eq")
    end
    if position == #rows or (number and labels > 1) then
      local formula = respelt(table.concat(waiting, " \\\\ "))
      local wrap = environment ~= "" and environment or #waiting > 1 and "gathered"
      if wrap then formula = "\\begin{" .. wrap .. "}" .. formula .. "\\end{" .. wrap .. "}" end
      typed[formula] = text
      inlines:insert(pandoc.Math("DisplayMath", formula))
      if number then inlines:extend({ pandoc.Space(), pandoc.Str("{#" .. number .. "}") }) end
      waiting, number = pandoc.List({}), nil
    end
  end
  return inlines
end

local function reference(command, label)
  if tags[label] then
    local tag = command == "ref" and tags[label]:gsub("^%((.*)%)$", "%1") or tags[label]
    return pandoc.Inlines({ pandoc.Span(tag, { formula = label }) })
  end
  local id = label:match("^%l%l%l%-") and label or id_of(label)
  local cite = pandoc.Cite({ pandoc.Str("@" .. id) }, { pandoc.Citation(id, "SuppressAuthor") })
  typed["@" .. id] = "{" .. label .. "}"
  return command == "ref" and pandoc.Inlines({ cite })
    or pandoc.Inlines({ pandoc.Str("("), cite, pandoc.Str(")") })
end

-- Quarto has already looked for its tables and figures, so those from LaTeX are handed to it.
local function numbered(element, kind, content, caption)
  local id = id_of(element.identifier):gsub("^%l+", kind == "Table" and "tbl" or "fig")
  return quarto.FloatRefTarget({
    identifier = id,
    type = kind,
    content = content,
    caption_long = caption,
    classes = {},
    attributes = {},
  })
end

local AS_QUARTO = {
  Cite = function(cite)
    cite.content = {}
    return cite
  end,
  Div = function(div)
    if div.classes:includes("proof") then return div.content end -- It has its own title and mark.
    local tbl = div.content[1]
    if div.identifier == "" or #div.content ~= 1 or tbl.t ~= "Table" then return nil end
    local caption = tbl.caption.long[1]
    tbl.caption = pandoc.Caption({})
    return numbered(div, "Table", pandoc.Blocks({ tbl }), caption)
  end,
  Header = function(header)
    header.identifier = header.identifier:match("^sec:") and id_of(header.identifier)
      or header.identifier
    return header
  end,
  Figure = function(figure)
    return figure.identifier ~= ""
        and numbered(figure, "Figure", figure.content, figure.caption.long[1])
      or nil
  end,
}

-- The blocks that a piece of raw TeX stands for.
local function converted(text)
  local command = text:match("^%s*\\(%a+)")
  local label = (command == "ref" or command == "eqref") and text:match("(%b{})")
  if unwrapped(text) then return { pandoc.Para(displayed(text)) } end
  if label then return { pandoc.Plain(reference(command, inside(label))) } end
  if PAGE_BREAKS:includes(command) then
    return { pandoc.Plain(pandoc.RawInline("typst", "#pagebreak(weak: true);")) }
  end
  if DEFINITIONS:includes(command) then return {} end
  if SPACING:includes(command) then -- Pandoc takes whatever follows in brackets for an argument.
    local rest = text:gsub("^%s*\\[hv]space%*?%s*%b{}", ""):gsub("^%s*\\" .. command, "")
    return {
      pandoc.Plain(
        pandoc.utils.blocks_to_inlines(pandoc.read(rest, "latex").blocks) .. { pandoc.Space() }
      ),
    }
  end
  if text:find("%d%%") then
    stop(
      text,
      "in LaTeX, % hides the rest of its line. Write \\% for per cent.",
      text:match("%d%%")
    )
  end
  local source = text:find("\\item%s*%[")
      and text:gsub("{enumerate}", "{description}"):gsub("{itemize}", "{description}")
    or text
  local blocks = pandoc.read(source, "latex+raw_tex").blocks
  local only = #blocks == 1
    and (blocks[1].content and #blocks[1].content == 1 and blocks[1].content[1] or blocks[1])
  if #blocks > 1 or (only and not (only.t or ""):match("^Raw")) then
    return blocks:walk(AS_QUARTO):walk(tex.set)
  end
  stop(
    text,
    (text:match("\\begin%b{}") or text:match("\\%a+") or text)
      .. " is LaTeX that cannot be set here, or that holds a mistake. "
      .. "Write it in Markdown or, if it is maths, between dollar signs. For a backslash, type two."
  )
end

-- A reference may come before its formula, so the tags are collected first.
local function note_tags(element)
  if element.text:find("\\label") then displayed(element.text) end
end
tex.labels = { Math = note_tags, RawInline = note_tags, RawBlock = note_tags }

tex.set = {
  Math = function(math)
    local text = math.text
    local has_marks = text:find("\\tag")
      or text:find("\\label")
      or unwrapped(text)
      or #rows_of(text) > 1
    if math.mathtype == "DisplayMath" and has_marks and not typed[text] then
      return displayed(text)
    end
    math.text = respelt(text)
    typed[math.text] = typed[math.text] or (math.text ~= text and text or nil)
    return math
  end,
  RawBlock = function(raw) return is_tex(raw) and converted(raw.text) or nil end,
  RawInline = function(raw)
    return is_tex(raw) and pandoc.utils.blocks_to_inlines(converted(raw.text)) or nil
  end,
}

-- Workings lists the formulas whose every step it has checked.
tex.tick = {
  Math = function(math)
    if
      math.mathtype ~= "DisplayMath" or not front.ticked[tex.as_typed(math.text):gsub("%s", "")]
    then
      return nil
    end
    math.text = math.text .. "\n\\quad \\text{✓}"
    return math
  end,
}

function tex.as_typed(text) return typed[text] or text end

-- Pandoc only warns of a formula that it cannot read, and prints the TeX in its place.
function tex.refuse_bad_maths(doc)
  local function is_readable(formulas)
    local html = pandoc.write(
      pandoc.Pandoc({ pandoc.Plain(formulas) }),
      "html",
      { html_math_method = "mathml" }
    )
    return not html:find('<span%s+class="math')
  end
  local formulas = pandoc.Inlines({})
  doc:walk({ Math = function(math) formulas:insert(math) end })
  if is_readable(formulas) then return nil end
  for _, math in ipairs(formulas) do
    if not is_readable({ math }) then
      local text = tex.as_typed(math.text)
      for command in text:gmatch("\\%a+") do
        local is_at_fault =
          is_readable({ pandoc.Math("InlineMath", (math.text:gsub(command .. "%f[%A]", " "))) })
        if is_at_fault then
          stop(text, "the command " .. command .. " cannot be set in this formula.", command)
        end
      end
      stop(
        text,
        "this formula cannot be set. Check its braces and commands: "
          .. text:gsub("%s+", " "):sub(1, 200)
      )
    end
  end
end

return tex
