#import "results.typ": *

= The simulated distributions and the tables <distributions>

Unless a figure says otherwise, a _regression_ has three independent standard Gaussian features $x_j$. With
$d$ features put $s = sum_j x_j slash sqrt(d)$. Then $y = s + epsilon$, with $epsilon$ standard Gaussian, and the fit
has an intercept. Each name below changes one thing.

#[
#set text(size: 9pt)
#set par(justify: false)
#table(
  columns: (auto, 1fr),
  stroke: none,
  inset: (x: 5pt, y: 3pt),
  table.hline(stroke: 0.8pt),
  [heavy-tailed], [The noise, or each feature, is Student's $t$ with 2 degrees of freedom.],
  [skewed], [$epsilon$ is standard exponential, less 1.],
  [heteroscedastic], [$epsilon$ is Gaussian with standard deviation $abs(s)$.],
  [two branches], [$epsilon$ is standard Gaussian around $-6$ or $6$, with equal chance.],
  [nonlinear truth], [$y = s + s^2 + epsilon$.],
  [pure noise], [$y = epsilon$.],
  [ridge], [There are 60 features, and the fit has the penalty $200 norm(beta)^2$.],
  [several responses], [Each is another draw of $y$, at ten times the size of the one before.],
  [drift], [At time $t$, from 0 at the first row to 1 at the new ones, the mean gains $3 t$ or $t$, or the noise has standard deviation $1 + t$.],
  table.hline(stroke: 0.4pt),
  [service location], [$X = rho$ and $Y = rho p$, with no intercept. On the line $p$ is uniform on $[0, 10]$ and $rho = e^(-p)$. In the plane $p$ is uniform on $[0, 10]^2$ and $rho = e^(-0.3 norm(p))$.],
  [discrete], [$x_1$, $x_2$ and $epsilon$ are each 0 or 1 with equal chance, and $y = x_1 + epsilon$.],
  [rare categories], [Label $j$ of 40 has a chance in proportion to $j^(-1.3)$, and $y = x + sin j + epsilon$.],
  [panel], [A group has 1 to 8 rows (3 or 12 for one row of a group) and two features, with $y = a + b s + epsilon$. Its own $a$ and $b$ are Gaussian about 0 and 1, with standard deviation 1; for ids that share errors 0.5, and for ids of no effect 0.],
  [control], [A plant $z <- a z + b u + w$ starts at $z = 1$, with $a$ and $b$ uniform within 0.3 of 0.9 and 1, and $w$ Gaussian with standard deviation 0.1. The coefficients are five inputs $u$, and the cost is $sum z^2 + 0.1 sum u^2$.],
  [two clusters], [An even mixture of Gaussians at $(0, 0)$ and $(4, 4)$, with standard deviations $(1, 0.5)$ and $(0.5, 1)$.],
  table.hline(stroke: 0.8pt),
)
]

#if has("real-tables") [
  The public tables are `diabetes` (Efron, Hastie, Johnstone and Tibshirani, 2004), as scikit-learn ships it,
  and three from statsmodels: Engel's food expenditures (as in Koenker and Bassett, 1982), `fair` (Fair, 1978),
  and `randhie`, from the RAND Health Insurance Experiment. Each response is regressed on all the other columns.
]
