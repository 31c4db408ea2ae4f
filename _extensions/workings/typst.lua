-- What only the PDF needs. The functions that are called here are in typst-template.typ.

local formulas, pages = require("./formulas"), require("./pages")
local front = require("./project").front
local STYLED = { answer = true, asked = true, checked = true, notice = true }
-- A figure is never split, so one that is taller than a page is scaled down.
local WHOLE = [[#panels(layout(page => {
  let all = block(width: page.width, grid(columns: %d * (1fr,), align: center + top, %s))
  let share = (page.height - 1in) / measure(all).height
  if share < 1 { scale(share * 100%%, reflow: true, all) } else { all }
}))]]
local SPACED = [[#show: body => context {
  set par(leading: %s * par.leading, spacing: %s * par.spacing)
  body
}]]

local function block(code) return pandoc.RawBlock("typst", code) end
local function inline(code) return pandoc.RawInline("typst", code) end

-- Braces are escaped as well, because Quarto looks for shortcodes in raw Typst.
local function quoted(text) return '"' .. text:gsub('[\\"]', "\\%0"):gsub("{", "\\u{7b}") .. '"' end

-- Pandoc leaves some text for Typst to read as markup: "+ tax" as a list, or "--" as a dash. So
-- every word that holds more than letters goes in as a string. An equation's label is Quarto's.
local function as_typed(inlines)
  local in_label = false
  for i, word in ipairs(inlines) do
    if word.t == "Str" then
      in_label = in_label
        or (
          word.text:match("^{#")
          and i > 1
          and (inlines[i - 1].t == "Math" or (inlines[i - 2] or {}).t == "Math")
        )
      if not (in_label or word.text:match("^%a+[,.]?$")) then
        inlines[i] = inline("#" .. quoted(word.text) .. ";")
      end
      in_label = in_label and not word.text:match("}$")
    end
  end
  return inlines
end

local function panels(div)
  local images = pandoc.List({})
  div:walk({
    Image = function(image)
      images:insert(
        ("image(%s, alt: %s)"):format(quoted(image.src), quoted(image.attributes["fig-alt"]))
      )
    end,
  })
  return block(WHOLE:format(pages.across(div), table.concat(images, ", ")))
end

-- Each formula gets alt text.
local function described(doc)
  local readings = formulas.readings(doc)
  local function with_alt(words)
    for i = #words, 1, -1 do
      if words[i].t == "Math" then
        words:insert(formulas.last_word(words, i) + 1, inline("];"))
        words:insert(
          i,
          inline("#[#set math.equation(alt: " .. quoted(readings[words[i].text]) .. ");")
        )
      end
    end
    return words
  end
  doc.blocks = doc.blocks:walk({ Inlines = with_alt })
  return doc
end

local function styled(div)
  if div.classes:includes("panels") then return panels(div) end
  if not STYLED[div.classes[1]] then return nil end
  local anchor = div.identifier ~= "" and "#label(" .. quoted(div.identifier) .. ")" or ""
  return { block("#" .. div.classes[1] .. "[") } .. div.content .. { block("]" .. anchor) }
end

local function marked(span)
  if span.classes:includes("name") then
    return { inline("#name[") } .. span.content .. { inline("];") }
  end
  -- A label must be attached to something, even where the author wants only a place to link to.
  if span.identifier ~= "" and #span.content == 0 then
    return inline("#box[]#label(" .. quoted(span.identifier) .. ");")
  end
end

-- The stylesheet ends a proof in HTML. Here the mark has to be written out.
local function closed(proof)
  local last = proof.div.content[#proof.div.content]
  if last.t == "Para" then last.content:insert(inline("#qed")) end
  return proof
end

-- The rest of the metadata holds Quarto's own options, and a citation's words are for citeproc.
local function with_text_as_typed(doc)
  local filter =
    { traverse = "topdown", Inlines = as_typed, Cite = function(cite) return cite, false end }
  local function protected(inlines) return pandoc.Span(inlines):walk(filter).content end
  local author = doc.meta["report-author"]
  doc.blocks, doc.meta["report-title"] =
    doc.blocks:walk(filter), protected(doc.meta["report-title"])
  for _, key in ipairs({ "subtitle", "date" }) do
    doc.meta[key] = doc.meta[key] and protected(doc.meta[key])
  end
  if front.author ~= "" then doc.meta["report-author"] = { protected(author[1]) } end
  return doc
end

local function spaced(doc)
  if front.spacing == 1 then return nil end
  doc.blocks:insert(1, block(SPACED:format(front.spacing, front.spacing)))
  return doc
end

return {
  pages.join_lead_ins,
  { Pandoc = pages.float_figures },
  { Pandoc = with_text_as_typed },
  { Div = styled, Span = marked, Proof = closed },
  pages.keep_together,
  { Pandoc = described },
  { Pandoc = spaced },
}
