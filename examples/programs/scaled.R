# A study's method in R: split conformal with residuals scaled by a fitted spread (Lei, G'Sell,
# Rinaldo, Tibshirani and Wasserman, 2018). docs/experiments.md gives the protocol.

answer <- function(rows) {
  # The replicate's own seed, so that its answer does not depend on its batch.
  set.seed(rows$seed[1])
  known <- which(!is.na(rows$y))
  fitted <- known[sample(length(known), length(known) %/% 2)]
  x <- cbind(1, as.matrix(rows[grep("^x[0-9]+$", names(rows))]))
  line <- function(target) drop(x %*% lm.fit(x[fitted, , drop = FALSE], target[fitted])$coefficients)

  centre <- line(rows$y)
  error <- abs(rows$y - centre)
  spread <- exp(line(log(error + mean(error[fitted]) / 10)))
  scores <- c(sort((error / spread)[setdiff(known, fitted)]), Inf)
  reach <- spread * scores[ceiling(rows$level * length(scores))]
  data.frame(lower = centre - reach, upper = centre + reach)[-known, ]
}

request <- read.csv(file("stdin"))
write.csv(do.call(rbind, lapply(split(request, request$replicate), answer)), row.names = FALSE)
