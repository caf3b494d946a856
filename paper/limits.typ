#import "results.typ": *

= Limits

#let spreads = summary("spread")
#let small = only(spreads, method: "exact", n: distinct(spreads, "n").at(1))
#let halved = only(spreads, method: "split", n: small.n)
#let drift = where(summary("drift"), method: "exact")
#let drifting = drift.filter(row => row.guarantee == "")

*The guarantee is an average over data sets.* At $N = #small.n$ and level #small.level, one data set in
ten covers under #cell(small, "coverage_q10", 3) with the exact interval (@spread). The standard
deviation between data sets is #cell(small, "coverage_sd", 3), against #cell(halved, "coverage_sd", 3)
for split conformal, which ranks half as many. @guarantees has a remedy, at a price.

#figure(
  drawn("spread/spread"),
  caption: [The coverage of single data sets: its mean and 10–90% range, and its standard deviation.],
) <spread>

*It ends where exchangeability does.* When the mean or the noise drifts while the data are collected,
the exact interval at level #drift.first().level covers only
#span(drifting.map(row => value(row, "coverage")), c => fixed(c, 2)), and more data do not help (@drift). Choosing
the features, the ridge penalty or the bound on the rows that are ranked also voids the proof.

#figure(
  drawn("drift/coverage"),
  caption: [Coverage when the process changes between the first observation and the new one.],
) <drift>

#let checks = summary("checks")
#let quiet = checks.filter(row => row.guarantee != "")

*The assumption can be tested, though not confirmed.* The software tests the residuals for drift, for
dependence within a repeated id, for uneven coverage and for a shift in new rows (@checks). Where the data
are exchangeable and the errors even,
#claim(quiet.all(row => row.verdict == "pass"))[its findings together keep to a false-alarm rate of 1%]:
the most measured is #percent(calc.max(..quiet.map(row => value(row, "alarm_share"))), places: 1). With few
rows it often misses a real departure.

#figure(
  ruled(
    3,
    ([Data], ..distinct(checks, "n").map(n => [$N = #n$])),
    distinct(checks, "scenario").map(name => (name, ..where(checks, scenario: name).map(row => with-error(row, "alarm_share", 3)))),
  ),
  caption: [The share of #count(checks.first(), "replicates") data sets with any finding, and its standard
    error. The first #distinct(quiet, "scenario").len() rows have nothing to find.],
) <checks>

*Parts rest on our own reading and work.* The items of @reconstructed may differ from the originals.
The mirror bound has a machine-checked step and passes the counting test, but no referee has read it.
Outward rounding uses an estimate of the rounding error, which is tested and not proved.
