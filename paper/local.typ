#import "results.typ": *

= Beyond a band of even width

== Kernel bands and learned intervals

#let bands = summary("bands")
#let methods = distinct(bands, "method")
#let scenarios = distinct(bands, "scenario")
#let at(scenario, method, column) = value(only(bands, scenario: scenario, method: method), column)
#let over-exact(scenario, method, column) = at(scenario, method, column) / at(scenario, "exact", column)
#let change(ratio) = percent(calc.abs(1 - ratio))

The greatest cost over a kernel set is no fair measure of it as a method of regression. Once $x$ is known,
the set offers its slice at $x$, a union of intervals: the _kernel band_ of Lei and Wasserman [6]. Its
_local_ form ranks a new point only among those in the same box of $x$, and so keeps the level in each box.
A fifth of the rows, the _pilot_, chooses the bandwidths and the boxes.

The same device lets least squares learn. A larger pilot chooses nonlinear features, a ridge penalty, a
monotone map of the response, and a spread $sigma(x)$ that gives the weight $1 slash sigma(x)^2$. Given the
pilot these are fixed functions. Each proof above compares the new row with one other at a time, so we may
fit all the rows and rank only those outside the pilot. We call the result the _learned interval_.

@bands compares them all by the same two measures at the same test points: the mean length of the answer,
and the interval score [7], which adds $2 slash (1 - L)$ times the distance of each miss.

#figure(
  ruled(
    2 + methods.len(),
    ([Data], [], ..methods.map(method => where(bands, method: method).first().method_label)),
    scenarios.map(name => (("mean_length", name, [length]), ("interval_score", [], [score])).map(((column, ..words)) => (
      ..words,
      ..where(bands, scenario: name).map(row => with-error(row, column, 2)),
    ))),
    left-aligned: 2,
  ),
  caption: [Mean length and interval score, with standard errors, at $N = #bands.first().n$ and level
    #bands.first().level, over #count(bands.first(), "replicates") data sets. There is one feature unless it
    says otherwise. #claim(bands.all(row => row.verdict == "pass"))[Every method keeps its guarantee.]],
) <bands>

#claim(methods.filter(m => not m.starts-with("kernel")).all(m => {
  at("two branches", "kernel-band", "mean_length") < at("two branches", m, "mean_length")
}))[Where the response has two branches the kernel band is shorter than every interval], since an interval must
span the gap: #change(over-exact("two branches", "kernel-band", "mean_length")) shorter than the exact one. #claim(("Gaussian noise", "Gaussian, 5 features").all(name => over-exact(name, "kernel-band", "mean_length") > 1))[Where
the line is true it is longer than the exact interval], by
#change(over-exact("Gaussian noise", "kernel-band", "mean_length")) with one feature and
#change(over-exact("Gaussian, 5 features", "kernel-band", "mean_length")) with five.
#claim(("heteroscedastic noise", "nonlinear truth").all(name => {
  methods.all(m => at(name, "learned", "interval_score") <= at(name, m, "interval_score"))
}))[The learned interval has the best score when the spread varies or the truth is curved],
#change(over-exact("heteroscedastic noise", "learned", "interval_score")) and
#change(over-exact("nonlinear truth", "learned", "interval_score")) below the exact interval's. With one
feature and nothing to learn, its score is
#fixed(over-exact("Gaussian noise", "learned", "interval_score"), 2) times that one's.

#let leak = summary("leak")
#let covers(method) = span(where(leak, method: method).map(row => value(row, "coverage")), c => fixed(c, 3))

The pilot is what keeps the guarantee. On pure noise with #distinct(leak, "features").join(" or ") columns and
$N = #leak.first().n$, #claim(where(leak, method: "learned").all(row => row.verdict == "pass"))[the learned interval
keeps its level] of #leak.first().level, covering #covers("learned"). If the rows that chose the model are
ranked too, #claim(where(leak, method: "leaky").all(row => row.verdict == "caught"))[it fails], and covers
#covers("leaky").

== Local coverage

#let worst(method) = fixed(at("heteroscedastic noise", method, "worst_bin_coverage"), 2)

A guarantee on average allows poor coverage in places (@local). Under heteroscedastic noise the exact
interval covers only #worst("exact") in its worst fifth of the true spread, and the kernel band
#worst("kernel-band"). The local band covers #worst("kernel-band-local") there and the learned interval
#worst("learned"), though neither promises anything in these bins. The kernel band covers least where $x$
is rare, even when the line is true.

#figure(
  drawn("bands/local"),
  caption: [Coverage in each fifth of the first feature, or of the true spread where that varies, with two
    standard errors each way.],
) <local>

== Other guarantees <guarantees>

#let studies = ("segments", "sides", "lone-categories", "confidence", "groups", "responses")
#let all = studies.map(summary).join()
#let promised = (
  ("segments", "exact-by-bin", [In each segment [8]], [the worst fifth of the spread]),
  ("sides", "exact-upper", [An upper bound [9]], [all new rows]),
  ("sides", "exact-lower", [A lower bound [9]], [all new rows]),
  ("sides", "exact-equal-tails", [Equal tails [9]], [the worse tail, or both]),
  ("lone-categories", "exact", [With rare categories], [rows of a seen category]),
  ("confidence", "with-confidence", [For this data set [8, 10]], [data sets that pass]),
  ("groups", "per-row", [One row of a new group [11]], [a random row]),
  ("responses", "exact-joint", [Several responses], [all of them at once]),
)
#let plain = where(summary("confidence"), method: "exact").first()

Changing which rows are ranked, or which are fitted, gives other guarantees. We simulated each on data that
call for it, and judged it on what it promises (@promises).
#claim(all.all(row => row.verdict == "pass"))[None falls significantly short.] The difference can be large. At
$N = #plain.n$, only #percent(value(plain, "reached_share")) of data sets reach the level with the exact
interval, and #percent(value(where(summary("confidence"), method: "with-confidence").first(), "reached_share"))
when a confidence of 95% is asked for, which takes rows held out of the fit.

#figure(
  ruled(
    5,
    ([Guarantee], [What is counted], [$N$], [Promised], [Measured (s.e.)]),
    promised.map(((study, method, name, counted)) => {
      let spare(row) = value(row, "judged_coverage") - value(row, "judged_against")
      let row = where(summary(study), method: method).sorted(key: spare).first()
      (name, counted, row.n, cell(row, "judged_against", 3), with-error(row, "judged_coverage", 4))
    }),
    left-aligned: 2,
  ),
  caption: [For each guarantee, the setting with the least to spare. Being the least of several estimates, it
    tends to lie a little low. A data set passes if its test points do not refute the level at 1%.],
) <promises>
