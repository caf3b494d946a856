// Reading the results, so that the report has no figure typed in. scripts/build-paper gives the inputs.

#let folder = sys.inputs.at("results", default: "../results") + "/"
#let is-draft = sys.inputs.at("draft", default: "False") == "True"
#let has(study) = study in sys.inputs.at("studies", default: study).split(" ")

#let load(path) = csv(folder + path + ".csv", row-type: dictionary)
#let summary(study) = load(study + "/summary")
#let manifest(study) = json(folder + study + "/manifest.json")
#let drawn(path, width: 100%) = image(folder + path + ".svg", width: width)

#let value(row, column) = {
  let text = row.at(column)
  if text == "" { none } else if text == "inf" { float.inf } else { float(text) }
}

// The rows whose columns have these values.
#let where(rows, ..wanted) = rows.filter(row => wanted.named().pairs().all(((column, want)) => {
  if type(want) == str { row.at(column) == want } else { value(row, column) == want }
}))

#let only(rows, ..wanted) = {
  let found = where(rows, ..wanted)
  assert(found.len() == 1, message: "expected one row with " + repr(wanted.named()))
  found.first()
}

#let distinct(rows, column) = rows.map(row => row.at(column)).dedup()

#let fixed(number, places) = {
  if number == none { return "–" }
  if number == float.inf { return "∞" }
  let digits = str(int(calc.round(calc.abs(number) * calc.pow(10, places))))
  let digits = "0" * calc.max(0, places + 1 - digits.len()) + digits
  let point = digits.len() - places
  let sign = if number < 0 and digits.contains(regex("[1-9]")) { "−" } else { "" }
  sign + digits.slice(0, point) + if places > 0 { "." + digits.slice(point) } else { "" }
}

#let cell(row, column, places) = fixed(value(row, column), places)
#let percent(number, places: 0) = fixed(100 * number, places) + "%"
#let count(row, column) = row.at(column).rev().clusters().chunks(3).map(array.join).join(",").rev()

// A mean, with its standard error.
#let with-error(row, column, places) = cell(row, column, places) + " (" + cell(row, column + "_se", places) + ")"

// A median, with the 10–90% range over data sets.
#let spread(row, measure, places, scale: number => number) = {
  let part(name) = {
    let number = value(row, measure + "_" + name)
    fixed(if number == none { none } else { scale(number) }, places)
  }
  if row.at(measure + "_median") == "" { return "–" }
  part("median") + " (" + part("q10") + "–" + part("q90") + ")"
}

#let span(numbers, format) = format(calc.min(..numbers)) + " to " + format(calc.max(..numbers))

// The build fails if the results no longer support a sentence.
#let claim(holds, words) = {
  assert(holds or is-draft, message: "the results do not support: " + repr(words))
  if holds { words } else { text(red)[#words (not supported by these results)] }
}

#let ruled(columns, header, rows, left-aligned: 1) = {
  set text(size: 9pt)
  set par(justify: false)
  table(
    columns: columns,
    stroke: none,
    inset: (x: 5pt, y: 3pt),
    align: (x, _) => if x < left-aligned { left } else { right },
    table.hline(stroke: 0.8pt),
    table.header(..header),
    table.hline(stroke: 0.4pt),
    ..rows.flatten(),
    table.hline(stroke: 0.8pt),
  )
}
