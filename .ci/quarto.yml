# The globals that Pandoc and Quarto give to a Lua filter, for selene.
base: lua51
globals:
  pandoc: {any: true}
  quarto: {any: true}
  param: {any: true}
  FORMAT: {any: true}
  PANDOC_WRITER_OPTIONS: {any: true}
