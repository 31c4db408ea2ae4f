-- Which sections the report has, its summary and its front matter.

local front = require("./project").front
local sections = {}

local function typst(code) return pandoc.RawBlock("typst", code) end
local function has_class(block, class) return block.t == "Div" and block.classes:includes(class) end

local function without_left_out(blocks)
  local kept, dropped_level, seen = pandoc.Blocks({}), nil, {}
  for _, block in ipairs(blocks) do
    if block.t == "Header" then seen[block.identifier] = (seen[block.identifier] or -1) + 1 end
    if block.t == "Header" and block.level <= (dropped_level or math.huge) then
      local id = block.identifier
      dropped_level = front.left_out[id] and seen[id] == front.namesakes[id] and block.level or nil
    end
    if not dropped_level then kept:insert(block) end
  end
  return kept
end

function sections.without_empty(blocks)
  local kept = pandoc.Blocks({})
  for _, block in ipairs(blocks .. { pandoc.Header(1, {}) }) do
    while
      block.t == "Header"
      and #kept > 0
      and kept[#kept].t == "Header"
      and kept[#kept].level >= block.level
    do
      kept:remove()
    end
    kept:insert(block)
  end
  kept:remove()
  return kept
end

-- The class `given` only marks text for the handout. Typst would set a block of it unjustified.
function sections.unwrap_given(div)
  if div.identifier == "" and #div.classes == 1 and div.classes[1] == "given" then
    return div.content
  end
end

function sections.select(doc)
  doc.blocks, doc.meta.workings = sections.without_empty(without_left_out(doc.blocks)), nil
  local given = doc.meta.bibliography
  doc.meta.bibliography = pandoc.List(pandoc.utils.type(given) == "List" and given or { given })
  doc.meta.bibliography:insert(
    pandoc.path.join({ quarto.project.directory, ".workings", "references.bib" })
  )
  return doc
end

local function summary_heading(title, format)
  if format ~= "typst" then return { title } end
  return { typst("#block(above: 1.15em, below: 0.7em, sticky: true)["), title, typst("]") }
end

local function summary_row(term, answer, format)
  if format ~= "typst" then return { pandoc.DefinitionList({ { term, { answer } } }) } end
  return pandoc.Blocks({ typst("#answer-row["), pandoc.Plain(term), typst("][") })
    .. answer
    .. { typst("]") }
end

-- Each section's answer, under a link to the section.
local function summary(blocks, format)
  local rows, part, heading = pandoc.Blocks({}), nil, nil
  local function link(header) return pandoc.Link(header.content, "#" .. header.identifier) end
  for _, block in ipairs(blocks) do
    if block.t == "Header" and block.level <= 2 then
      heading, part = block, block.level == 1 and block or part
    elseif has_class(block, "answer") then
      if part then rows:extend(summary_heading(pandoc.Para(pandoc.Strong(link(part))), format)) end
      rows:extend(summary_row(heading == part and {} or { link(heading) }, block.content, format))
      part = nil
    end
  end
  if format ~= "typst" then return { pandoc.Div(rows, { class = "answers" }) } end
  return { typst("#answers[") } .. rows .. { typst("]") }
end

-- The settings are plain text. Whatever is typed into report.qmd is Markdown.
local function with_front_matter(meta)
  local titled = pandoc.utils.stringify(meta.title or "auto") ~= "auto"
  meta["report-title"] = titled and meta.title or pandoc.Inlines(front.title)
  meta["report-author"] = front.author ~= "" and { pandoc.Inlines(front.author) } or meta.author
  meta.date = meta.date or pandoc.Inlines(front.date)
  -- The courses join the subtitle, which every format and every template shows.
  local lines = pandoc.List({ meta.subtitle })
  local courses = pandoc.List(front.courses):filter(
    function(course) return course ~= pandoc.utils.stringify(meta["report-title"]) end
  )
  if #courses > 0 then lines:insert(pandoc.Inlines(table.concat(courses, " · "))) end
  meta.subtitle = lines[2] and pandoc.Inlines(lines[1]) .. { pandoc.LineBreak() } .. lines[2]
    or lines[1]
  return meta
end

function sections.assemble(doc, format)
  local body = pandoc.Blocks({})
  for _, block in ipairs(doc.blocks) do
    body:extend(has_class(block, "answers") and summary(doc.blocks, format) or { block })
  end
  doc.blocks, doc.meta = body, with_front_matter(doc.meta)
  return doc
end

return sections
