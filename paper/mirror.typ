#import "results.typ": *

= A tighter bound for single rows <mirror>

_This section is new, and has not been peer reviewed._

Suppose that each observation has one design row, as in ordinary, weighted and ridge regression, with
any number of responses. It then has one leverage $lambda_i$. Define
$
  psi(lambda) = cases(
    (1 - lambda) slash (1 + lambda) & "if" lambda <= 1 slash 4,
    (23 - 32 lambda) slash 25 quad & "otherwise,"
  )
$
where the second piece is the tangent to the first.

*Theorem.* _The guarantee holds with $b_i = q_i slash psi(lambda_i)^2$ where $psi(lambda_i) > 0$, and
$b_i = infinity$ elsewhere._

For $lambda_i <= 1 slash 4$ this is the cost of observation $i$ at $2 hat(beta)_(-i) - hat(beta)$, the
fit reflected in its leave-one-out fit. Hence the name `mirror`. For small leverage it inflates a cost
by about $1 + 4 lambda$, where `refined` gives $1 + 4.5 lambda$ and `theorem1` gives $1 + 6 lambda$. It
stays finite up to $lambda = 23 slash 32$, where they stop at $sqrt(2) - 1$ and $1 slash 7$.

*Proof.* Fit all $N + 1$ observations, giving the new one the index 0. Let $e_j$ be the residuals and
$P$ the hat matrix. Put $phi(p) = e^(2 p) (1 - p)^(3 slash 2)$ for $p <= 1 slash 4$, and keep $phi$
constant beyond. The score of observation $j$ is
$ s_j = (norm(e_j) thin phi(P_(j j))) / (1 - P_(j j)), $
or infinite if $P_(j j) = 1$. We must show that $s_0 <= s_i$ implies $q <= b_i$. If $P_(i i) = 1$ then
$lambda_i = 1$ and $b_i$ is infinite, and if $P_(0 0) = 1$ then $s_0 <= s_i$ forces that case. Otherwise
write $a = P_(0 0)$, $b = P_(i i)$ and $c = abs(P_(0 i))$. As $P$ is positive semidefinite,
$c^2 <= a b$. Removing observation 0 from the fit gives
$
  sqrt(q) = norm(e_0) / (1 - a), wide norm(e_i) <= sqrt(q_i) + c sqrt(q), wide
  lambda_i = b + c^2 / (1 - a).
$
Substituting the first two in $s_0 <= s_i$ yields
$sqrt(q) thin [(1 - b) phi(a) slash phi(b) - c] <= sqrt(q_i)$. So it is enough that the bracket is at
least $psi(lambda_i)$, that is,
$ G(a, b, c) = (1 - b) phi(a) / phi(b) - c - psi(b + c^2 / (1 - a)) >= 0. $
We move from any $(a, b, c)$ to the surface $c^2 = a b$ without raising $G$, and stop on reaching it.

+ While $a > 1 slash 4$, lower $a$. Then $phi(a)$ is constant and the argument of $psi$ falls, so $psi$
  rises and $G$ falls.
+ While $b > 1 slash 4$, lower $b$. There $partial G slash partial b = 32 slash 25 - phi(a) slash phi(b)$,
  which is positive since $phi$ increases.
+ With $a, b <= 1 slash 4$, raise $c$. Here $lambda_i <= 1 slash 3$ and
  $c^2 <= a (1 - a) lambda_i$, from which
  $partial G slash partial c = -1 + 2 c abs(psi'(lambda_i)) slash (1 - a) < 0$.

What remains is an inequality in two variables, on $[0, 1)^2$:
$ (1 - b) phi(a) / phi(b) - sqrt(a b) - psi(b / (1 - a)) >= 0. $
It is an equality along part of the diagonal, so sampling cannot prove it. The script
`scripts/check_mirror_lemma.py` checks it in two parts. In a square around that segment it differentiates
along $b$, and shows in exact rational arithmetic that the resulting polynomials have Bernstein
coefficients of one sign. Outside the square each term is monotone in $a$ and in $b$, so the corners of
a box bound the whole from below; boxes are halved until each clears zero by far more than rounding
error. #h(1fr) $square$

*It cannot be improved for $lambda <= 1 slash 4$.* Take twins $(x, e)$ and $(x, -e)$ among other
observations whose responses are zero. When either twin is held out, its cost is exactly the other's
$b_i$. A smaller factor would miss both, where $k = N$ allows one miss.

*It is false for blocks.* With an intercept only, take the groups ${100}$, ${-1, -99}$ and six times
${0}$. Applied to each eigenvalue, the formula misses two of the eight at $k = 7$. Observations of
several rows must use `refined`.

= Exact intervals

A threshold holds before the new regressors are seen. Once a row $x$ is known we can do better, by full
conformal prediction [3] with the studentised residual as the score. For one response the set is an
interval in closed form. With residuals $r_i$ and $h = x S^(-1) x^top$, put
$
  t_i = abs(r_i) / sqrt(1 - lambda_i), wide
  v_i = ("sign"(r_i) thin x_i S^(-1) x^top) / sqrt((1 + h)(1 - lambda_i)).
$
Adding the point $(x, y)$ moves each residual linearly in $y$, so the new score is at most the $i$-th
where a quadratic in $y$ is not positive. That is one interval around $x hat(beta)$, which reaches
$sqrt(1 + h) thin t_i (sqrt(1 + v_i^2) - v_i)$ above it and $sqrt(1 + h) thin t_i (sqrt(1 + v_i^2) + v_i)$
below. All $N$ intervals hold $x hat(beta)$, so the conformal set ends at the $k$-th smallest reach on
each side. Without ties it covers with probability exactly $k slash (N + 1)$.

By the Cauchy–Schwarz inequality, $v_i^2 <= g_i h slash (1 + h)$. Each reach therefore lies in a bracket
that depends on $x$ only through $h$, and only rows whose bracket holds the $k$-th reach need to be read.
The brackets narrow as $N$ grows, so the time of a prediction does not grow with it.
