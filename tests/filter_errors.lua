-- Runs the filters that find an author's errors on each project folder that is given, all in one
-- Pandoc process. It prints a JSON list of what they said.

local extension, messages = table.remove(arg, 1), {}

-- Each case gets fresh modules, a stand-in for Quarto, and an exit that only ends that case.
local function message_for(folder)
  local said, modules = "", {}
  local environment = setmetatable({
    quarto = { project = { directory = folder }, json = pandoc.json },
    io = { open = io.open, stderr = { write = function(_, text) said = text end } },
    os = { exit = error },
  }, { __index = _G })
  local function module(name)
    modules[name] = modules[name]
      or loadfile(extension .. "/" .. name .. ".lua", "t", environment)()
    return modules[name]
  end
  environment.require = module

  local tex = module("./tex")
  local steps = { tex.labels, tex.set, { Pandoc = tex.refuse_bad_maths } }
  local doc = pandoc.read(module("./project").read("report.qmd"))
  doc.meta.bibliography = extension .. "/../../templates/references.bib"
  pcall(function()
    for _, step in ipairs(pandoc.List(steps) .. module("./references")) do
      doc = doc:walk(step)
    end
  end)
  return said
end

for position, folder in ipairs(arg) do
  messages[position] = message_for(folder)
end
print(pandoc.json.encode(messages))
