-- Fits the chunks' output together: ready-made pieces, the summary, and the front matter.

local format = quarto.doc.is_format("typst") and "typst" or "html"

local function built(name)
  local file = io.open(pandoc.path.join({ quarto.project.directory, ".workings", name }), "rb")
  if not file then return nil end
  local content = file:read("a")
  file:close()
  return content
end

local front = quarto.json.decode(built("front.json"))

local function typst(code) return pandoc.RawBlock("typst", code) end

-- A Typst function of the same name styles each of these classes.
local STYLED = { answer = true, asked = true, checked = true, notice = true }

local function styled(div)
  if format ~= "typst" or not STYLED[div.classes[1]] then return nil end
  return { typst("#" .. div.classes[1] .. "[") } .. div.content .. { typst("]") }
end

-- In HTML only a mark is left, which Workings fills in after Quarto has finished with the page.
local function embedded(div)
  if not div.classes:includes("embed") then return nil end
  local name = div.attributes.name
  if not built(name .. ".html") then error("There is no figure or table for " .. name, 0) end
  if format == "html" then return pandoc.RawBlock("html", "<!--embed:" .. name .. "-->") end
  return typst(built(name .. ".typ") or "")
end

-- The stylesheet ends a proof in HTML; Typst needs the mark written out.
local function closed(proof)
  if format ~= "typst" then return nil end
  local last = proof.div.content[#proof.div.content]
  if last.t == "Para" then last.content:insert(pandoc.RawInline("typst", "#qed")) end
  return proof
end

-- Pandoc sizes columns by the Markdown's line length, which says nothing here.
local function natural_widths(tbl)
  tbl.colspecs = tbl.colspecs:map(function(spec) return { spec[1] } end)
  return tbl
end

-- "λ = 9" stays on one line, and so does a formula with the comma after it.
local function tied(inlines)
  for i = #inlines, 2, -1 do
    local before, this, after = inlines[i - 1], inlines[i], inlines[i + 1] or {}
    if this.text == "=" and before.t == "Space" and after.t == "Space" then
      inlines[i - 1], inlines[i + 1] = pandoc.Str("\u{a0}"), pandoc.Str("\u{a0}")
    elseif format == "html" and before.mathtype == "InlineMath" and this.t == "Str" then
      inlines[i - 1] = pandoc.Span({ before, inlines:remove(i) }, { class = "tied" })
    end
  end
  return inlines
end

-- Browsers leave no space around a function's name.
local function spaced(math)
  if format ~= "html" then return nil end
  math.text = math.text:gsub("\\ln ", "\\,\\ln\\,"):gsub("\\ker ", "\\ker\\,"):gsub(" \\exp", "\\,\\exp")
  return math
end

local function named(span)
  if format ~= "typst" or not span.classes:includes("name") then return nil end
  return { pandoc.RawInline("typst", "#name[") } .. span.content .. { pandoc.RawInline("typst", "];") }
end

-- A part that is left out goes whole, with whatever was typed under it. One that only lacks its
-- data keeps its opening, which says so.
local function without_left_out_parts(blocks)
  local kept, lacks_data, dropping = pandoc.Blocks({}), nil, false
  for _, block in ipairs(blocks) do
    if block.t == "Header" then
      if block.level == 1 then lacks_data = front.left_out[block.identifier] end
      dropping = lacks_data == false or (lacks_data == true and block.level > 1)
    end
    if not dropping then kept:insert(block) end
  end
  return kept
end

local function without_empty_sections(blocks)
  local kept = pandoc.Blocks({})
  for _, block in ipairs(blocks .. { pandoc.Header(1, {}) }) do
    while block.t == "Header" and #kept > 0 and kept[#kept].t == "Header"
      and kept[#kept].level >= block.level do
      kept:remove()
    end
    kept:insert(block)
  end
  kept:remove()
  return kept
end

local function summary_row(term, answer)
  if format == "html" then return { pandoc.DefinitionList({ { term, { answer } } }) } end
  return pandoc.Blocks({ typst("#answer-row["), pandoc.Plain(term), typst("][") }) .. answer .. { typst("]") }
end

-- Each section's opening answer, under a link to the section.
local function summary(blocks)
  local rows, part, heading = pandoc.Blocks({}), nil, nil
  local function link(header) return pandoc.Link(header.content, "#" .. header.identifier) end
  for _, block in ipairs(blocks) do
    if block.t == "Header" and block.level <= 2 then
      heading, part = block, block.level == 1 and block or part
    elseif block.t == "Div" and block.classes:includes("answer") then
      if part and format == "typst" then rows:insert(typst("#v(0.45em)")) end
      if part then rows:insert(pandoc.Para(pandoc.Strong(link(part)))) end
      rows:extend(summary_row(heading == part and {} or { link(heading) }, block.content))
      part = nil
    end
  end
  if format == "html" then return { pandoc.Div(rows, { class = "answers" }) } end
  return { typst("#answers[") } .. rows .. { typst("]") }
end

-- A long summary has a page of its own, and so, when paged, has each question.
local function starts_page(header, previous, follows_heading, answers)
  if previous.identifier == "summary" and answers > 12 then return true end
  return front.paged and previous.level and header.level <= 2 and not follows_heading
end

local function assemble(doc)
  local blocks = without_empty_sections(without_left_out_parts(doc.blocks))
  local body, previous, in_appendix = pandoc.Blocks({}), {}, false
  local answers = #blocks:filter(function(b) return b.t == "Div" and b.classes:includes("answer") end)
  for _, block in ipairs(blocks) do
    if block.t == "Div" and block.classes:includes("answers") then
      body:extend(summary(blocks))
    else
      if format == "typst" and block.t == "Header" and not in_appendix
        and starts_page(block, previous, body[#body] == previous, answers) then
        body:insert(typst("#pagebreak(weak: true)"))
      end
      body:insert(block)
    end
    if block.t == "Header" then
      previous, in_appendix = block, in_appendix or block.identifier == "appendix"
    end
  end
  doc.blocks, doc.meta.workings = body, nil
  -- The settings' title and author are plain text; any typed into report.qmd are Markdown.
  local titled = pandoc.utils.stringify(doc.meta.title or "auto") ~= "auto"
  doc.meta["report-title"] = titled and doc.meta.title or pandoc.Inlines(front.title)
  doc.meta["report-author"] = front.author ~= "" and { pandoc.Inlines(front.author) } or doc.meta.author
  return doc
end

return {
  { Div = embedded, Proof = closed, Table = natural_widths, Inlines = tied, Math = spaced },
  { Pandoc = assemble },
  { Div = styled, Span = named },
}
