-- What the filter knows of the project: the facts that Workings prepared, and the author's files.

local project = {}

function project.read(name)
  local file = io.open(pandoc.path.join({ quarto.project.directory, name }), "rb")
  if not file then return nil end
  local content = file:read("a")
  file:close()
  return content
end

project.front = quarto.json.decode(project.read(".workings/front.json"))

-- The file and line of the first of these texts that the author typed anywhere.
local function place_of(texts, within)
  for _, text in ipairs(texts) do
    local whole_word = text:gsub("%p", "%%%0") .. (text:match("%w$") and "%f[^%w_-]" or "")
    for _, name in ipairs(project.front.sources) do
      local source = (project.read(".workings/" .. name) or project.read(name) or ""):gsub("\r", "")
      local start = source:find(whole_word)
      if start and within then start = start + (text:find(within, 1, true) or 1) - 1 end
      if start then
        return name .. ", line " .. select(2, source:sub(1, start):gsub("\n", "")) + 1
      end
    end
  end
  return "report.qmd, in what a chunk printed"
end

-- Ends the render. A template or a macro may have changed `text`, so its lines are tried too.
-- `within` is the very piece of it that is at fault, if that is known.
function project.stop(text, cause, within)
  local pieces = pandoc.List({})
  for piece in text:gmatch("%S[^\n]*") do
    pieces:insert(piece)
  end
  for command in text:gmatch("\\%a%a+") do
    pieces:insert(command)
  end
  pieces:sort(function(a, b) return #a > #b end)
  pieces:insert(1, text:match("^%s*(.-)%s*$"))
  pieces:insert(1, text .. "$") -- A formula may also be the start of a longer one that is right.
  io.stderr:write("\nworkings: " .. place_of(pieces, within) .. ": " .. cause .. "\n")
  os.exit(1)
end

return project
