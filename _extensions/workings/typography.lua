-- Small matters of setting that every format shares.

local is_html = quarto.doc.is_format("html")

-- Pandoc sizes columns by the Markdown's line length, which says nothing here.
local function natural_widths(tbl)
  tbl.colspecs = tbl.colspecs:map(function(spec) return { spec[1] } end)
  if not quarto.doc.is_format("typst") or #tbl.caption.long == 0 then return tbl end
  -- Quarto sets the caption of a numbered table in the PDF, and drops that of any other.
  local caption = tbl.caption.long
  tbl.caption = pandoc.Caption({})
  return caption .. { tbl }
end

-- "λ = 9" stays on one line.
local function tied(inlines)
  for i = #inlines - 1, 2, -1 do
    if inlines[i].text == "=" and inlines[i - 1].t == "Space" and inlines[i + 1].t == "Space" then
      inlines[i - 1], inlines[i + 1] = pandoc.Str("\u{a0}"), pandoc.Str("\u{a0}")
    end
  end
  return inlines
end

-- A table or a picture written in HTML, such as a DataFrame, would be missing from the other formats.
local function from_html(raw)
  if raw.format == "html" and raw.t == "RawInline" and raw.text:match("^<%a%w* [%w ,.]+>$") then
    return pandoc.Inlines(raw.text)
  end -- It is a<b and c>d.
  if raw.format == "html" and raw.t == "RawInline" and raw.text:match("^<br%s*/?>$") then
    return pandoc.LineBreak()
  end
  local is_content = raw.text:find("<table.*</table>") or raw.text:find("<img%s")
  if
    is_html
    or raw.format ~= "html"
    or not is_content
    or raw.text:find('^<details class="folded"')
  then
    return nil
  end
  local blocks = pandoc.read(raw.text, "html").blocks:walk({ Table = natural_widths })
  return raw.t == "RawBlock" and blocks or pandoc.utils.blocks_to_inlines(blocks)
end

return { Table = natural_widths, Inlines = tied, RawBlock = from_html, RawInline = from_html }
