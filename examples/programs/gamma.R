# A study's scenario in R: a gamma response whose mean, and so whose spread, grows with x.
# docs/experiments.md gives the protocol. The scenario's parameters arrive as name=value.

given <- do.call(rbind, strsplit(c(commandArgs(trailingOnly = TRUE), "shape=2"), "="))
shape <- as.numeric(given[match("shape", given[, 1]), 2])

draw <- function(seed, count) {
  set.seed(seed)
  x1 <- runif(count, 0, 2)
  mean <- exp(x1)
  data.frame(x1, y = rgamma(count, shape, scale = mean / shape), spread = mean / sqrt(shape))
}

request <- read.csv(file("stdin"))
samples <- Map(draw, request$seed, request$fitted + request$fresh)
write.csv(do.call(rbind, samples), row.names = FALSE)
