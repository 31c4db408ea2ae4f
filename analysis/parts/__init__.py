"""One module per part of the report. Its `run` reads the files, asks the questions, and lays the
result out as tables, figures and entries of answers.json."""
