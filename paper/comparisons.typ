#import "results.typ": *

= Comparisons

@distributions defines each simulated distribution, and gives the source of each public table.

#let validity = summary("validity")
#let judged = validity.filter(row => row.verdict != "")

== Validity

@validity shows coverage at every order $k$ for $N = #validity.first().n$, in
#distinct(validity, "scenario").len() scenarios. They include heavy tails, a wrong model, ties, more
columns than rows, and two with matrix observations: a panel of unequal groups, and the control of a
random plant. #claim(judged.all(row => row.verdict == "pass"))[None of the #judged.len() guaranteed
coverages falls significantly below its guarantee], by a test whose false-alarm rate over all of them
is #manifest("validity").false_alarm_rate. Ties aside, the exact interval sits on the level, the
bounds lie above it in their expected order, and the raw empirical cost lies below.

#figure(
  drawn("validity/excess", width: 90%),
  caption: [Coverage less the level, at every order, with two standard errors each way. Each scenario
    has #count(validity.first(), "replicates") data sets. `theorem1` is judged but not drawn: it is often
    infinite here, and then covers everything.],
) <validity>

== The price of the guarantee

#let margin = where(summary("margin"), scenario: "10 features")
#let over(method, n) = percent(value(only(margin, method: method, n: n), "margin_median"), places: 1)
#let (some, many) = (distinct(margin, "n").at(1), distinct(margin, "n").last())
#let unbounded = where(summary("unbounded"), scenario: "5 Gaussian features")
#let finite-from(method) = where(unbounded, method: method).find(row => value(row, "unbounded_share") < 0.01).at("n")

In the median, the margin over the raw empirical threshold falls as $d slash N$ (@margin). With
#margin.first().scenario and $N = #some$ it is #over("mirror", some) for `mirror`,
#over("refined", some) for `refined` and #over("theorem1", some) for `theorem1`. At $N = #many$ it is
#over("mirror", many) for `mirror`. The bounds differ most in small samples, where they may be
infinite (@unbounded). With #unbounded.first().scenario at level #unbounded.first().level, the least size tried at
which under one data set in a hundred is unbounded is #finite-from("exact") for the exact interval,
#finite-from("mirror") for `mirror`, #finite-from("split") for split conformal,
#finite-from("refined") for `refined` and #finite-from("theorem1") for `theorem1`.

#figure(
  drawn("margin/margin"),
  caption: [Each threshold's median margin over the raw empirical one, with its 10–90% range. Infinite
    margins are left out.],
) <margin>

#figure(
  drawn("unbounded/unbounded"),
  caption: [The share of data sets with no finite threshold, or no finite median interval.],
) <unbounded>

== Width, beside other methods

#let results = summary("methods") + if has("real-tables") { summary("real-tables") } else { () }
#let (level, stricter) = distinct(results, "level")
#let settings = where(results, method: "split", level: level)
#let beside(split, method, at: level) = only(results, scenario: split.scenario, n: split.n, method: method, level: at)
#let relative(split, method, at: level) = value(beside(split, method, at: at), "width_median") / value(split, "width_median")
#let shown = settings.filter(row => row.n == settings.at(1).n)
#let gain(ratio) = percent(1 - ratio)
#let losses = settings.filter(row => relative(row, "mirror") > 1)
#let gaussian = settings.map(row => value(beside(row, "gaussian"), "coverage"))

#figure(
  ruled(
    8,
    ([Data], `exact`, `mirror`, `refined`, [jackknife+], [its guarantee matched], [Gaussian], [its coverage]),
    shown.map(row => (
      row.scenario,
      ..("exact", "mirror", "refined", "jackknife+").map(method => fixed(relative(row, method), 2)),
      fixed(relative(row, "jackknife+", at: stricter), 2),
      fixed(relative(row, "gaussian"), 2),
      cell(beside(row, "gaussian"), "coverage", 3),
    )),
  ),
  caption: [Median width as a multiple of split conformal's, at $N = #shown.first().n$ and level
    #level. #if has("real-tables") [The last four rows are public tables, drawn without replacement.] Jackknife+ guarantees only
    #beside(shown.first(), "jackknife+").guarantee at this level, and must be run at #stricter to
    guarantee as much as the others.],
) <widths>

@widths compares widths with those of split conformal [4], jackknife+ [5] and the textbook interval for
Gaussian noise. Each width is a median over data sets. Over all #settings.len() combinations of data and $N$,
#claim(settings.all(row => relative(row, "exact") < 1))[the exact interval is narrower in the median
than split conformal's], by #span(settings.map(row => relative(row, "exact")).map(r => 1 - r), percent). At the
same guarantee it is narrower than jackknife+ by
#span(settings.map(row => 1 - relative(row, "exact") / relative(row, "jackknife+", at: stricter)), percent).
At the same nominal level the two are close, and jackknife+ in practice covers about that level; what
it lacks is the proof.

#let growing = where(summary("against-split"), method: "exact")
#let sizes = distinct(growing, "n")
#let saved(n) = span(
  where(growing, n: n).map(row => 1 - calc.sqrt(1 + value(row, "margin_median"))),
  share => percent(share, places: 1),
)

That gain belongs to small samples (@against-split). With Gaussian noise and
#distinct(growing, "features").join(" or ") features, the median gain over split conformal on the same data
is #saved(sizes.first()) at $N = #sizes.first()$, and only #saved(sizes.last()) at $N = #sizes.last()$. Half
of a large sample already fits a small linear model well.

#figure(
  drawn("against-split/width"),
  caption: [Width over split conformal's on the same data set: the median, and the 10–90% range.],
) <against-split>

Our thresholds lose more often. #claim(losses.len() > 0)[`mirror` is wider in the median than split conformal in
#losses.len() of the #settings.len()], by up to
#percent(calc.max(..losses.map(row => relative(row, "mirror"))) - 1). That is the cost of holding for
the worst new $X$, and it is largest when $d slash N$ is. The thresholds are the tool when no $x$ is at
hand, and for groups and several responses. With one response and a known $x$, use the exact interval.
The textbook Gaussian interval is about as narrow when its model is true. Elsewhere it can miss the
level, here mostly from above: its coverage runs from #span(gaussian, c => fixed(c, 3)).
