-- Quarto runs this before and after a render. It finds Workings even if no environment is active.

local moment = os.getenv("QUARTO_PROJECT_INPUT_FILES") and "before" or "after"
local is_windows = pandoc.system.os == "mingw32"

local function is_file(path)
  local file = io.open(path)
  return file and file:close()
end

local function find_workings()
  local folders = pandoc.List(pandoc.path.split_search_path(os.getenv("PATH") or ""))
  folders:insert(pandoc.path.directory(os.getenv("QUARTO_PYTHON") or ""))
  folders:insert(is_windows and ".venv\\Scripts" or ".venv/bin")
  for _, folder in ipairs(folders) do
    local program = pandoc.path.join({ folder, is_windows and "workings.exe" or "workings" })
    if is_file(program) then return program end
  end
end

local program = find_workings()
if not program then
  io.stderr:write(
    "workings: The command was not found. Activate the environment that has Workings, "
      .. "or run `make` to install it here.\n"
  )
  os.exit(1)
end
os.exit(pcall(pandoc.pipe, program, { "hook", moment }, "") and 0 or 1)
