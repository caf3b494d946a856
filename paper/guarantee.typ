#import "results.typ": *

= The problem and the guarantee

We observe $(X_i, Y_i)$ for $i = 1, dots, N$, where $X_i$ is a matrix of $d$ columns and $Y_i$ a
vector of the same height. In ordinary regression each is one row. The fit $hat(beta)$ minimises
$sum_i norm(Y_i - X_i beta)^2$. A further observation $(X, Y)$ then arrives, with the _cost_
$q = norm(Y - X hat(beta))^2$. How large can $q$ be? We assume only that the $N + 1$ observations are
exchangeable, as independent draws from one distribution are.

The fitted costs $q_i = norm(Y_i - X_i hat(beta))^2$ understate $q$, since the fit was chosen to make
them small. The remedy of [1] is to inflate each $q_i$ to some $b_i$. If $b_((k))$ is the $k$-th
smallest of these, then for every distribution, $N$ and $k$,
$ P(q <= b_((k))) >= k / (N + 1). $
For a level $L$ we take $k = ceil(L (N + 1))$ and call $b_((k))$ the _threshold_. The probability is
over the data and the new observation together.

The argument is a conformal one [3]. Suppose that each of the $N + 1$ observations has a score which
ignores their order, and that $q <= b_i$ whenever the new observation scores no higher than
observation $i$. Then $q > b_((k))$ puts the new score strictly above $k$ others. At most $N + 1 - k$
observations can be so placed, and by exchangeability the new one is as likely to be as any. The art
lies in a score for which $b_i$ is small and can be computed without knowing $(X, Y)$.

The argument also gives a test that needs no simulation. For any $N + 1$ observations whatever, hold
out each in turn, and count those whose cost exceeds the threshold of the rest. The count can never
pass $N + 1 - k$. Our implementation meets this with no numerical tolerance on tied, discrete,
rank-deficient and perfectly fitted data, because it rounds thresholds outward.

== The two bounds of the paper

Write $S = sum_i X_i^top X_i$. The _leverages_ $lambda_j$ of an observation are the eigenvalues of
$X_i S^(-1) X_i^top$. Let $c_j$ be its residual along the $j$-th eigenvector, let
$g_j = lambda_j slash (1 - lambda_j)$, and let $gamma$ be the largest $g_j$. In these terms the
supplement's bound, which we call `refined`, and the simpler one that we call `theorem1`, are
$
  b_i^"refined" = sum_j c_j^2 (2 a_j) / (2 - lambda_j a_j), quad a_j = 1 + (4 + 2 gamma) g_j,
  wide b_i^"theorem1" = sum_j c_j^2 (1 + 6 g_j).
$
The first is infinite unless $gamma < 1 slash sqrt(2)$, and the second unless $gamma < 1 slash 6$. The
supplement states its bound with two $d times d$ inverses for each observation. Whitening by $S$ makes
all those matrices diagonal, so one factorisation serves the whole data set.

Both rest on one score: twice an observation's cost at the fit without it, less its cost at the fit
with it. The candidates $(X, Y)$ whose score is at most the $k$-th smallest of the others form a
prediction set, which we call the _least-squares set_. The supremum of the cost over it is a threshold
too, and `refined` bounds that supremum from above.

== What was reconstructed <reconstructed>

We had the supplement to [1], but neither its main text nor that of [2]. The `refined` bound and its
score can be read from the supplement's proof. Four things could not, and none of them should be taken
as a quotation.

- *The formula of Theorem 1.* Ours is valid in any case, since it is never below `refined`. That it is
  the paper's is an inference, from the gap between two published figures (@claims).
- *The rule of the prediction set*, which we take to be the usual conformal one for that score.
- *The example's $X$ and $Y$.* The supplement draws a position $p$ uniformly from $[0, 10]$ and sets
  $rho = e^(-p)$. We take $X = rho$ and $Y = rho p$.
- *The kernel set.* With $f$ the sum of a kernel $kappa$ at the points $Z_i$, a candidate $z$ is in it
  if $f(Z_i) + kappa(z - Z_i) <= f(z) + kappa(0)$ for at least $N + 1 - k$ of the points.
