-- What Word needs, and any other format that has no style of ours.

local project = require("./project")
local THIRD_WIDTH, HALF_WIDTH, WHOLE_WIDTH = 1.9, 2.85, 6 -- These are in inches.

-- Older programs show no SVG, and Pandoc cannot convert it alone. Quarto's Typst can.
local function as_png(image, most)
  local svg = project.read(image.src)
  if not svg then return nil end
  local page = '#set page(width: auto, height: auto, margin: 0pt)\n#image("/' .. image.src .. '")'
  local options =
    { "compile", "--root", quarto.project.directory, "--ppi", "220", "--format", "png", "-", "-" }
  local name = image.src:gsub("svg$", "png")
  pandoc.mediabag.insert(name, "image/png", pandoc.pipe(quarto.paths.typst(), options, page))
  local points = tonumber(svg:match('<svg[^>]- width="([%d.]+)pt"'))
  image.src, image.caption = name, image.attributes["fig-alt"] or image.caption
  image.attributes.width = image.attributes.width
    or math.min((points or math.huge) / 72, most) .. "in"
  return image
end

local function side_by_side(div)
  if not div.classes:includes("panels") then return nil end
  local images, most = pandoc.Inlines({}), #div.content > 1 and HALF_WIDTH or WHOLE_WIDTH
  if div.content[1].classes:includes("narrow") then most = THIRD_WIDTH end
  div:walk({ Image = function(image) images:insert(as_png(image, most)) end })
  return pandoc.Div(pandoc.Plain(images))
end

local function titled(meta)
  meta.title, meta.author = meta["report-title"], meta["report-author"]
  return meta
end

return {
  { Div = side_by_side, Meta = titled },
  {
    Image = function(image) return image.src:match("%.svg$") and as_png(image, WHOLE_WIDTH) or nil end,
    Span = function(span) return span.classes:includes("name") and pandoc.Emph(span.content) or nil end,
  },
}
