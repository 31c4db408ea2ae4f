// To change the look, copy this file to templates/style/, and edit the copy.
#let accent = rgb("#0b5c8f")
#let faint = luma(80)
#let measure-width = 6.4in

// The filter calls these by the names of the Markdown classes.
#let barred(colour, fill, body) = block(
  width: 100%, inset: (x: 8pt, y: 6.5pt), fill: fill, stroke: (left: 1.5pt + colour),
  breakable: false, body,
)
#let answer(body) = barred(accent, rgb("#eff5f9"), body)
#let notice(body) = barred(rgb("#b85c00"), rgb("#fdf4e7"), body)
#let asked(body) = block(sticky: true, text(fill: faint, body))
#let checked(body) = block(
  width: 100%, inset: (left: 8pt, y: 2pt), stroke: (left: 1.5pt + luma(205)), breakable: false,
  { set par(spacing: 0.7em); text(size: 9pt, fill: faint, body) },
)
#let name(body) = context if measure(body).width < 2in { box(emph(body)) } else { emph(body) }
#let qed = [#h(0.5em)#box(width: 1fr)#sym.wj#math.equation(alt: "end of proof", sym.qed)]

#let answers(body) = {
  set text(size: 9pt)
  set par(justify: false, leading: 0.48em, spacing: 1.1em)
  // An answer has less room here than in its section, so a table that just fits there is scaled.
  show table: it => layout(room => {
    let natural = measure(it).width
    let is-scaled = room.width < natural and natural <= measure-width
    if is-scaled { scale(room.width / natural * 100%, reflow: true, box(width: natural + 1pt, it)) } else { it }
  })
  body
}
#let answer-row(term, body) = block(
  above: 0.7em, below: 0.7em, breakable: false, grid(columns: (1.62in, 1fr), gutter: 6pt, term, body),
)

#let panels(..images) = block(breakable: false, sticky: true, spacing: 2pt, {
  for row in images.pos().chunks(2) { stack(dir: ltr, ..row) }
})

// Quarto sets highlighted code through this. The type is as large as the longest line allows, a
// line that is still too long wraps under itself, and a page breaks at a blank line if one is near.
#let Skylighting(fill: none, number: false, start: 1, lines) = layout(room => {
  let width(line, size) = measure({ show raw: set text(size: size); line }).width
  let (inset, margin) = (7pt, if number { 18pt } else { 0pt })
  let longest = calc.max(1pt, ..lines.map(line => width(line, 8.4pt)))
  let size = calc.max(7.2pt, 8.4pt * calc.min(1, (room.width - 2 * inset - margin - 1pt) / longest))
  show raw: set text(size: size)
  set text(size: size, hyphenate: false, top-edge: 0.95em, bottom-edge: -0.3em)
  set par(justify: false, leading: 0pt, spacing: 0pt, hanging-indent: 6em)
  let stanzas = ((),)
  for (index, line) in lines.enumerate(start: start) {
    if number { line = box(width: margin, text(fill: faint, str(index))) + line }
    stanzas.last().push(par(sym.zws + line))
    if stanzas.last().len() > 5 and width(lines.at(index - start), size) == 0pt { stanzas.push(()) }
  }
  block(width: 100%, inset: inset, fill: luma(247), for stanza in stanzas {
    block(spacing: 0pt, breakable: stanza.len() > 12, stanza.join())
  })
})

#let article(title: none, subtitle: none, author: none, date: none, lang: "en", body) = {
  set document(title: title, date: none) // so that the same input gives the same bytes
  set document(author: content-to-string(author)) if author != none
  set text(font: "Libertinus Serif", size: 10.5pt, lang: lang)
  set par(justify: true, leading: 0.6em, spacing: 0.95em)
  show link: set text(fill: accent)
  show ref: set text(fill: accent)
  show regex("[\\p{L}\\d_]{25,}"): word => context if text.font == "libertinus serif" {
    word.text.clusters().join(sym.zws) // so that a long name can wrap
  } else { word }
  show math.equation: set text(size: 0.97em)
  show math.equation.where(block: false): it => context if measure(it).width < 1.4in { box(it) } else { it }
  // A formula that is too wide is set smaller, so that it keeps clear of its number and the margin.
  show math.equation.where(block: true): it => layout(room => {
    set text(size: 1em * calc.min(1, room.width / calc.max(measure(it).width, 1pt)))
    block(width: 100%, it)
  })

  show heading.where(level: 1): set text(size: 14.5pt)
  show heading.where(level: 1): set block(above: 1.7em, below: 0.8em)
  show heading.where(level: 2): set text(size: 12pt)
  show heading.where(level: 2): set block(above: 1.6em, below: 0.75em)
  show heading.where(level: 3): set text(size: 10.5pt)

  show figure.caption: it => align(left, text(size: 9.3pt)[
    #strong[#it.supplement #context it.counter.display(it.numbering).] #it.body
  ])
  show figure.where(kind: "quarto-float-fig"): set block(spacing: 1.2em)
  show figure.where(kind: "quarto-float-lst"): set block(breakable: true)
  // A table breaks across pages only if it is long.
  show figure.where(kind: "quarto-float-tbl"): set block(breakable: true)
  show figure.where(kind: "quarto-float-tbl"): it => context block(
    above: 1.3em, below: 1.3em, width: 100%,
    breakable: measure(it.body, width: measure-width).height > 1.8in, it,
  )
  show figure.caption: it => block(sticky: it.position == top, breakable: false, width: 100%, it)
  set table(
    inset: (x: 5pt, y: 3.2pt),
    stroke: (_, y) => (top: if y == 0 { 0.8pt } else if y == 1 { 0.4pt } else { 0pt }, bottom: 0.8pt),
  )
  show table: set text(size: 9.2pt, number-width: "tabular", hyphenate: false)
  show table: set par(justify: false, leading: 0.45em)
  show table.cell.where(y: 0): set text(weight: "bold")
  show <refs>: set text(size: 9pt)
  show <refs>: set par(leading: 0.45em)
  show <refs>: set block(spacing: 0.75em)

  block(below: 0.9em, { set par(justify: false, leading: 0.45em); text(size: 18pt, weight: "bold", title) })
  for line in (subtitle, (author, date).filter(each => each != none).join[ · ]) {
    if line != none { block(spacing: 0.7em, text(size: 11.5pt, fill: faint, line)) }
  }
  body
}
