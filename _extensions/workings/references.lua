-- A citation, cross-reference or link that leads nowhere stops the render. Quarto would only warn.
-- So a hand-in leaves out only those blocks for going further that its text does not refer to.

local stop, as_typed = require("./project").stop, require("./tex").as_typed
local front, read = require("./project").front, require("./project").read
local further, sections = require("./further"), require("./sections")

-- Each label and reference has a place: the number of the block that a hand-in may omit, or TEXT.
local TEXT = "0"
local targets, references, place, count = {}, pandoc.List({}), TEXT, 0

-- Only a whole filter sees Quarto's own elements, so it must be told where each block ends.
local function delimited(div)
  if not (front.hand_in and further.is_block(div)) then return nil end
  count = count + 1
  div.attributes.further = tostring(count)
  div.content:insert(pandoc.Div({}, { further = TEXT }))
  return div
end

local function note_id(element) targets[element.identifier or ""] = place end
local function note_raw(raw)
  for id in raw.text:gmatch(raw.format == "html" and "id=[\"']([^\"']+)" or "<([%w_:.-]+)>") do
    targets[id] = place
  end
end

local collect = {
  traverse = "topdown",
  Str = function(word) targets[word.text:match("^{#([^}]+)") or ""] = place end,
  Cite = function(cite)
    for _, citation in ipairs(cite.citations) do
      references:insert({ id = citation.id, place = place, is_citation = true })
    end
  end,
  Link = function(link)
    note_id(link)
    if link.target:match("^#.") then
      references:insert({ id = link.target:sub(2), place = place })
    end
  end,
  Div = function(div)
    place = div.attributes.further or place
    note_id(div)
  end,
  RawBlock = note_raw,
  RawInline = note_raw,
}
for kind in ("Header Span Figure Table CodeBlock FloatRefTarget Theorem Proof"):gmatch("%a+") do
  collect[kind] = note_id
end
collect.Image = function(image)
  note_id(image)
  local is_local = not image.src:match("^%a+:") and image.src:match("%.%w+$")
  local path = image.src:gsub("%%(%x%x)", function(hex) return string.char(tonumber(hex, 16)) end)
  if is_local and not (read(path:gsub("^/", "")) or read(path)) then
    stop(path, "there is no picture " .. path .. " in the project.")
  end
end
collect.Callout = function(callout) note_id(callout.attr) end

local function place_of(id) return targets[id] or targets[id:gsub("^%u", string.lower)] end

-- A heading with nothing but such blocks under it goes with them, so a link to it needs the first.
local function note_headings(blocks)
  local open = pandoc.List({})
  for _, block in ipairs(blocks) do
    if block.t == "Header" then
      open = open:filter(function(above) return above.level < block.level end) .. { block }
    else
      for _, header in ipairs(open) do
        local id = header.identifier
        if not further.is_block(block) then
          targets[id] = TEXT
        elseif targets[id] == TEXT then
          targets[id] = block.attributes.further
        end
      end
      if not further.is_block(block) then open = pandoc.List({}) end
    end
  end
end

-- Follows the references from one place, and from each block that they lead to.
local function follow(from, reached)
  reached[from] = true
  for _, reference in ipairs(references:filter(function(each) return each.place == from end)) do
    local id = reference.id
    local to = reference.is_citation and place_of(id) or targets[id]
    if to then
      if not reached[to] then follow(to, reached) end
    elseif reference.is_citation then
      stop(
        as_typed("@" .. id),
        "@" .. id .. " is neither a label in this report nor an entry of its bibliography."
      )
    else
      stop("#" .. id, "the link to #" .. id .. " leads to nothing in this report.")
    end
  end
  return reached
end

local function resolved(doc)
  targets["*"] = TEXT
  for _, entry in ipairs(pandoc.utils.references(doc)) do
    targets[entry.id], targets["ref-" .. entry.id] = TEXT, TEXT
  end
  if count > 0 then note_headings(doc.blocks) end
  local reached = follow(TEXT, {})
  if count == 0 then return nil end
  local function if_reached(div)
    local number = div.attributes.further
    return number and (number == TEXT or not reached[number]) and {} or nil
  end
  doc.blocks = sections.without_empty(doc.blocks:walk({ Div = if_reached }))
  return doc
end

return { { Div = delimited }, collect, { Pandoc = resolved } }
