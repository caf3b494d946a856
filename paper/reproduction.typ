#import "results.typ": *

#let example = load("example/thresholds")
#let many = summary("example-spread")
#let published = load("example-spread/published")
#let coverage = summary("service-location")
#let band = only(many, method: "least-squares-set")
#let kernel = only(many, method: "kernel-set")
#let simple = only(many, method: "theorem1")

= The supplement's example

The supplement compares the two sets on one data set of $N = #band.n$ at level #band.level, with a
Gaussian kernel of standard deviation #kernel.bandwidth. Those data were not published, so its figures
can be reproduced only in distribution. @sets-figure shows our first seeded data set; we tried no
other seed. There the supremum of the cost is #cell(only(example, method: "least-squares-set"), "threshold", 4)
over the least-squares set and #cell(only(example, method: "kernel-set"), "threshold", 4) over the
kernel set, and `theorem1` gives #cell(only(example, method: "theorem1"), "threshold", 4).

#figure(
  drawn("example/sets"),
  caption: [One data set of the example, with both sets: our counterpart of the supplement's Figures
    s.1 and s.2. The dashed lines lie at the greatest error that each set allows.],
) <sets-figure>

The least-squares set is a band around the fitted line, and has no end. Its area is infinite, so the
claim that it is the larger set is true for a trivial reason. We therefore also measure each set
between the least and the greatest observed $X$, and call that its _strip area_.

#let placed(words, method, measure, places, scale: number => number) = {
  let mark = only(published, method: method, measure: measure)
  (
    words,
    fixed(scale(value(mark, "value")), places),
    spread(only(many, method: method), measure, places, scale: scale),
    percent(value(mark, "share_below")),
  )
}
#let within(row) = 0.1 < value(row, "share_below") and value(row, "share_below") < 0.9

#figure(
  ruled(
    4,
    ([The supplement's claim], [Published], [Ours: median (10–90%)], [Share below]),
    (
      placed([Supremum over the least-squares set], "least-squares-set", "threshold", 4),
      placed([Theorem 1], "theorem1", "threshold", 4),
      placed([Theorem 1 is tight: its ratio to that supremum], "theorem1", "margin", 3, scale: m => 1 + m),
      placed([Supremum over the kernel set], "kernel-set", "threshold", 4),
      ([Strip area of the least-squares set], [larger], spread(band, "strip_area", 2), []),
      ([Strip area of the kernel set], [smaller], spread(kernel, "strip_area", 2), []),
      ..(([least-squares], band), ([kernel], kernel)).map(((name, row)) => (
        [Coverage of the #name set (± s.e.)],
        row.level,
        cell(row, "coverage", 4) + " ± " + cell(row, "coverage_se", 4),
        [],
      )),
    ),
  ),
  caption: [The supplement's claims beside #count(band, "replicates") simulated data sets. The last
    column is the share of them at or below the published figure.],
) <claims>

#claim(published.all(within))[Each published figure lies inside the central 80% of our spread]
(@claims and @spread-figure). That supports the reconstruction of @reconstructed, though it cannot
prove it. The `refined` bound is closer still to the supremum that it bounds: in the median their ratio is
#spread(only(many, method: "refined"), "margin", 4, scale: m => 1 + m). Little is lost by using the
formula in place of the search.

#figure(
  drawn("example-spread/thresholds"),
  caption: [Thresholds and strip areas over the simulated data sets, with the published figures.],
) <spread-figure>

#let covers(method) = cell(only(coverage, method: method), "coverage", 4)
Inflation is needed. Over #count(coverage.first(), "replicates") data sets, the raw empirical quantile
of the costs covers #covers("empirical") of new observations, which
#claim(only(coverage, method: "empirical").coverage < band.level)[is below the level]. The bounds cover
#covers("theorem1") (`theorem1`), #covers("refined") (`refined`) and #covers("mirror") (`mirror`, of
@mirror). No standard error exceeds #fixed(calc.max(..coverage.map(row => value(row, "coverage_se"))), 5).

We also tested the steps of the supplement's proof on random matrices: its Fact 1, its Fact 2, and
that its comparison of scores implies $q <= b_i^"refined"$. They are part of the project's test suite,
and we found no counterexample.

== Are the two constructions complementary?

#let sets = summary("sets")
#let sizes = distinct(sets, "n")
#let middle = where(sets, n: sizes.at(1))
#let bands = where(sets, method: "least-squares-set")
#let kernels = sets.filter(row => row.method != "least-squares-set")
#let fixed-kernels = where(sets, method: "kernel-set")
#let ratio(row, column) = value(row, column) / value(only(bands, n: row.n), column)
#let best = kernels.sorted(key: row => value(row, "margin_median")).first()
#let smallest = kernels.sorted(key: row => ratio(row, "strip_area_median")).first()
#let wide = fixed-kernels.filter(row => ratio(row, "strip_area_median") > 1)

The supplement says that the kernel set has the smaller volume, and the least-squares set the lower
cost. One bandwidth cannot settle that, so we varied it, tuned it both by a split and by Bonferroni's
inequality, and varied $N$ (@area-cost and @sets-table).

#figure(
  drawn("sets/area-against-cost"),
  caption: [Median threshold against median strip area, with the 10–90% range of the threshold, at
    $N = #sizes.at(1)$. Each kernel set is labelled with its bandwidth $h$.],
) <area-cost>

#figure(
  ruled(
    7,
    ([Set], [Bandwidth], [Covers], [Its threshold covers], [Area], [Strip area], [Threshold (10–90%)]),
    middle.map(row => (
      raw(row.method),
      row.bandwidth,
      cell(row, "coverage", 3),
      cell(row, "threshold_coverage", 3),
      cell(row, "area_median", 3),
      cell(row, "strip_area_median", 3),
      spread(row, "threshold", 3),
    )),
  ),
  caption: [Both constructions at $N = #sizes.at(1)$ and level #band.level, over
    #count(middle.first(), "replicates") data sets. Areas and thresholds are medians.
    Standard errors of coverage are at most
    #fixed(calc.max(..middle.map(row => value(row, "coverage_se"))), 3).],
) <sets-table>

On cost the claim holds throughout.
#claim(value(best, "margin_median") > 0)[No bandwidth gives the kernel set the lower median threshold.]
It comes nearest with bandwidth #best.bandwidth at $N = #best.n$, where in the median its threshold is
#spread(best, "margin", 2, scale: m => 1 + m) times the other's. Both kinds of set cover close to the
level, so the difference lies in how much of a threshold is wasted: the kernel set's covers far more
than it must.

On volume the claim depends on the bandwidth. The example's points lie on a curve, so a narrow kernel
can do very well: its median strip area falls to #percent(ratio(smallest, "strip_area_median")) of the band's.
But #claim(wide.len() > 0)[with bandwidth #distinct(wide, "bandwidth").join(" or ") the kernel set
loses on both counts in the median]. Tuning avoids that, at a price: the split builds its set from half the points, and
Bonferroni's set covers #cell(only(middle, method: "kernel-set-bonferroni"), "coverage", 2), more than
was asked. Both tune for area, and not for cost.

#let clusters = summary("clusters")
#let large = where(clusters, n: distinct(clusters, "n").last())
#let oracle = only(large, method: "highest-density")
#let tuned = only(large, method: "kernel-set-split")
#let inner = where(clusters, method: "kernel-set-inner").sorted(key: row => value(row, "coverage")).first()

The baseline does its own job well. On a mixture of two Gaussians (@two-clusters and @clusters), the set tuned by a
split has a median area of #cell(tuned, "area_median", 1) at $N = #tuned.n$, against
#cell(oracle, "area_median", 1) for the true highest-density region. The plain level set of the
density estimate, which lies inside the conformal set and has no guarantee, covers as little as
#cell(inner, "coverage", 3) at level #inner.level.

#figure(
  drawn("clusters-example/sets"),
  caption: [Both sets of the first data set of two clusters, at level #oracle.level. The kernel set leaves out
    the gap, which the band must span.],
) <two-clusters>

#figure(
  drawn("clusters/by-size"),
  caption: [Kernel sets of two clusters, against the smallest possible set. Bars are the 10–90% range
    around the median area, and two standard errors of coverage.],
) <clusters>
