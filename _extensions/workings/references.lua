-- A citation, cross-reference or link that leads nowhere stops the render. Quarto would only warn.

local stop, as_typed = require("./project").stop, require("./tex").as_typed
local read = require("./project").read
local targets, citations, links = {}, pandoc.List({}), pandoc.List({})

local function note_id(element) targets[element.identifier or ""] = true end
local function note_raw(raw)
  for id in raw.text:gmatch(raw.format == "html" and "id=[\"']([^\"']+)" or "<([%w_:.-]+)>") do
    targets[id] = true
  end
end

local collect = {
  Str = function(word) targets[word.text:match("^{#([^}]+)") or ""] = true end,
  Cite = function(cite) citations:extend(cite.citations) end,
  Link = function(link)
    note_id(link)
    if link.target:match("^#.") then links:insert(link.target:sub(2)) end
  end,
  RawBlock = note_raw,
  RawInline = note_raw,
}
for kind in ("Header Div Span Figure Table CodeBlock FloatRefTarget Theorem Proof"):gmatch("%a+") do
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

local function refuse_dangling(doc)
  for _, entry in ipairs(pandoc.utils.references(doc)) do
    targets[entry.id], targets["ref-" .. entry.id] = true, true
  end
  for _, citation in ipairs(citations) do
    local id = citation.id
    if not (targets[id] or targets[id:gsub("^%u", string.lower)] or id == "*") then
      stop(
        as_typed("@" .. id),
        "@" .. id .. " is neither a label in this report nor an entry of its bibliography."
      )
    end
  end
  for _, id in ipairs(links) do
    if not targets[id] then
      stop("#" .. id, "the link to #" .. id .. " leads to nothing in this report.")
    end
  end
end

return { collect, { Pandoc = refuse_dangling } }
