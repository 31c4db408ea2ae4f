workings:
  title: ""                  # empty: made from the parts
  author: ""
  date: ""                   # empty: the day of the render
  parts: [ridge, boosting, likelihood, conjunctions, competition]
  seed: 0

  # The ridge assignment
  lambdas: {from: 0, to: 150, step: 1}
  folds: 10
  intercept: penalised       # penalised, free or none
  curve_lambdas: [1, 25, 150]
  repeats: 100               # random subsets for each point of a learning curve
  ridge:
    sets: [100-10, 100-100, 1000-100]  # ROWS-FEATURES: train-100-10.csv, test-100-10.csv, …
    subsets: auto            # first rows of a set; here [50(1000)-100, 100(1000)-100, 150(1000)-100]
    scarce_sets: auto        # for 1b and 1c; auto: those with no more rows than features
    curve_set: auto          # for question 3; auto: the one with the most rows
    sample:                  # the generated data
      noise: 2               # the standard deviation of the noise in a label
      sparsity: 0            # the share of the true weights that are zero
      correlation: 0         # between any two features
      test_rows: 1000

  competition:
    pass_mark: 500           # the greatest mean absolute error that earns full marks
    task: ""                 # a description of the task, which opens the part

  # Your own table, with --target
  table:
    lambdas: auto
    folds: 10
    intercept: free
    repeats: auto
    scale: true
    loss: squared            # squared aims at the mean, and absolute at the median
    shuffle: true            # false: test on the last rows
    time: auto               # the time column: auto, none or its name
    group: ""                # a column whose groups are held out whole
    holdout: 0.2             # the share of rows to test on when there is no --test
    ignore: []               # columns to leave out
    keep: []                 # columns to use as they are, whatever they look like
  categories: []             # columns to read as categories, even if they look like numbers
  numeric_columns: []        # columns in which whatever is not a number is a gap
  optional_columns: []       # names in those settings that a table need not have

  # For `workings handout` and `workings grade`
  marking:
    points: {}               # by the id of a heading, as in {ridge-1: 20}; the others are worth 10
    accept: []               # other conventions that earn the marks, as in [free intercept]
    rounding: 0.02           # the greatest share of a number that rounding may lose

  # What `workings submit` writes. A zip holds the PDF with its code and data.
  courses:
    CS6930:
      title: CS 6930, assignment 1
      parts: [ridge]
      file: "{name}_CS6930_HW1.zip"
    COMS4771:
      title: COMS 4771, homework 3
      parts: [boosting, likelihood, conjunctions, competition]
      file: "{name}_COMS4771_HW3.pdf"

# The rest is for Quarto.
project:
  type: workings             # the hooks, filters and styles in _extensions/workings/
metadata-files: [.workings/freeze.yml]  # The hook writes this when no chunk has to run.

lang: en
bibliography: templates/references.bib
format:
  html:
    toc-depth: 2
  typst:
    papersize: us-letter
