// The PDF's style, beyond what the article's header sets.
#set table(inset: (x: 3pt, y: 2.4pt), stroke: (x, y) => (bottom: if y == 0 { 0.6pt } else { 0.2pt + luma(200) }))
#show table: set text(size: 8.5pt, hyphenate: false)
#show table: set par(justify: false, leading: 0.45em)
#show table.cell.where(y: 0): strong
#show figure.caption: caption => align(left, text(size: 9pt, caption))
#show figure.where(kind: "quarto-float-fig"): set figure(placement: auto)
#show figure.where(kind: "quarto-float-tbl"): set figure(placement: auto)
#show heading.where(level: 1): set text(size: 12pt)
#show heading.where(level: 2): set text(size: 10.5pt)
#show <refs>: set text(size: 8pt)
#show <refs>: set par(justify: false, leading: 0.45em)
#show <refs>: set block(spacing: 0.6em)
