-- The blocks for going further. They are folded in the HTML, and gathered at the end of the other
-- formats. A hand-in has only those that its text refers to, which references.lua decides.

local front = require("./project").front
local further = {}
local HEADING, ID = "Going further", "going-further"

local function html(code) return pandoc.RawBlock("html", code) end
local function titled(lead, title)
  return pandoc.Inlines(lead) .. pandoc.Inlines(title and ": " .. title or {})
end

function further.is_block(block) return block.t == "Div" and block.classes:includes("further") end

-- A block as ordinary text, under its title.
local function in_place(div, title)
  if not further.is_block(div) then return nil end
  local blocks = pandoc.Blocks(title and { pandoc.Header(3, title) } or {})
  if div.identifier ~= "" then
    blocks:insert(pandoc.Plain(pandoc.Span({}, { id = div.identifier })))
  end
  return blocks .. div.content
end
local function unwrapped(div) return in_place(div, div.attributes.title) end

-- A block inside another is a part of it, and an empty one is nothing.
function further.flatten(div)
  if not further.is_block(div) then return nil end
  div.content = div.content:walk({ Div = unwrapped })
  return #div.content > 0 and div or {}
end

local function folded(div)
  if not further.is_block(div) then return nil end
  return {
    html('<details class="further"><summary>'),
    pandoc.Plain(titled(HEADING, div.attributes.title)),
    html("</summary>"),
    pandoc.Div(div.content, { id = div.identifier }),
    html("</details>"),
  }
end

-- Blocks that stand together leave one line of links.
local function with_links_joined(blocks)
  local function is_links(block) return block.t == "Div" and block.classes:includes("onward") end
  for i = #blocks, 1, -1 do
    if is_links(blocks[i]) then
      local links = blocks[i].content[1].content
      if i > 1 and is_links(blocks[i - 1]) then
        blocks[i - 1].content[1].content:extend(pandoc.Inlines("; ") .. links)
        blocks:remove(i)
      else
        blocks[i] = pandoc.Para({ pandoc.Emph(HEADING .. ":"), pandoc.Space() } .. links .. { "." })
      end
    end
  end
  return blocks
end

-- What is in the appendix is at the end already, so it stays where it is.
local function gathered(blocks)
  local body, gathering, heading, count = pandoc.Blocks({}), pandoc.Blocks({}), {}, 0
  local part -- This is the top heading above a question, until its first block is gathered.
  local function moved(div)
    if not further.is_block(div) then return nil end
    count = count + 1
    local id, title = ID .. "-" .. count, div.attributes.title
    local question = heading.content and { pandoc.Link(heading.content, "#" .. heading.identifier) }
    if part then gathering:insert(pandoc.Header(2, part.content, { id = id .. "-part" })) end
    part = nil
    gathering:insert(pandoc.Header(3, titled(question or "The opening", title), { id = id }))
    gathering:extend(in_place(div))
    local link = pandoc.Link(title or "more on this", "#" .. id)
    return pandoc.Div({ pandoc.Plain({ link }) }, { class = "onward" })
  end
  local rest = pandoc.Blocks({})
  for _, block in ipairs(blocks) do
    if block.t == "Header" and block.level <= 2 then heading = block end
    if block.t == "Header" and block.level == 1 then part = block end
    if #rest > 0 or heading.identifier == "appendix" or heading.identifier == "references" then
      rest:insert(block)
    else
      body:extend(pandoc.Blocks({ block }):walk({ Div = moved }))
    end
  end
  if count > 0 then
    body = body:walk({ Blocks = with_links_joined })
    gathering:insert(1, pandoc.Header(1, HEADING, { id = ID .. "-0" }))
  end
  return body .. gathering .. rest:walk({ Div = unwrapped })
end

function further.place(doc, format)
  if front.hand_in then
    doc.blocks = doc.blocks:walk({ Div = unwrapped })
  else
    doc.blocks = format == "html" and doc.blocks:walk({ Div = folded }) or gathered(doc.blocks)
  end
  return doc
end

return further
