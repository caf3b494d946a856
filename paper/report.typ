#import "results.typ": *

#set document(title: "A coverage theory for least squares: a reproduction, and a tighter bound", date: none)
#set page(paper: "a4", margin: (x: 2.2cm, y: 2.2cm), numbering: "1")
#set text(size: 10.5pt, lang: "en", region: "gb")
#set par(justify: true)
#set heading(numbering: "1.1")
#set figure(placement: auto)
#show figure.caption: set text(size: 9.5pt)
#show figure.where(kind: table): set figure.caption(position: top)

#align(center)[
  #text(size: 16pt, weight: "bold")[A coverage theory for least squares: \ a reproduction, and a tighter bound]

  The lscover developers
]

#pad(x: 1.2cm)[
  #set text(size: 9.5pt)
  *Summary.* Carè, Garatti and Campi [1] bound the error of a least-squares fit on the next
  observation, for any distribution and with no data held out. We implement the bounds of their
  supplement and the kernel-density sets that it compares them with. Its published figures lie inside
  the spread that we simulate, and its claim that the two constructions are complementary holds, once
  the bandwidth is small enough. We then give a tighter bound for observations that are single rows,
  and a closed form of the full conformal interval, and compare that with kernel bands and with
  intervals learned from a pilot. The tighter bound is new and has not been peer
  reviewed. Every measured number here is read from the project's results when the report is built.
]

#include "guarantee.typ"
#include "reproduction.typ"
#include "mirror.typ"
#include "comparisons.typ"
#include "local.typ"
#include "limits.typ"
#place.flush()
#include "data.typ"

#heading(numbering: none)[References]
#set text(size: 9.5pt)
Only the supplement to [1] was consulted. The others are cited for the origin of a method.

#set enum(numbering: "[1]")
+ A. Carè, S. Garatti and M. C. Campi. A coverage theory for least squares. _Journal of the Royal
  Statistical Society, Series B_, 2017.
+ J. Lei, J. Robins and L. Wasserman. Distribution-free prediction sets. _Journal of the American
  Statistical Association_ 108, 278–287, 2013.
+ V. Vovk, A. Gammerman and G. Shafer. _Algorithmic Learning in a Random World_. Springer, 2005.
+ H. Papadopoulos, K. Proedrou, V. Vovk and A. Gammerman. Inductive confidence machines for regression.
  _European Conference on Machine Learning_, 2002.
+ R. F. Barber, E. J. Candès, A. Ramdas and R. J. Tibshirani. Predictive inference with the jackknife+.
  _Annals of Statistics_, 2021.
+ J. Lei and L. Wasserman. Distribution-free prediction bands for non-parametric regression. _Journal of
  the Royal Statistical Society, Series B_, 2014.
+ T. Gneiting and A. E. Raftery. Strictly proper scoring rules, prediction, and estimation. _Journal of the
  American Statistical Association_, 2007.
+ V. Vovk. Conditional validity of inductive conformal predictors. _Asian Conference on Machine Learning_, 2012.
+ V. Vovk, J. Shen, V. Manokhin and M. Xie. Nonparametric predictive distributions based on conformal
  prediction. _Machine Learning_, 2019.
+ S. S. Wilks. Determination of sample sizes for setting tolerance limits. _Annals of Mathematical
  Statistics_, 1941.
+ Y. Lee, R. F. Barber and R. Willett. Distribution-free inference with hierarchical data. Preprint, 2023.
