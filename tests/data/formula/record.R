# Makes up table.csv, and records in expected.json what R gives for it. Needs mgcv and jsonlite; run it here.
set.seed(1)
invisible(Sys.setlocale("LC_COLLATE", "C.UTF-8"))
icuSetCollate(locale = "en_US")
n <- 48
d <- data.frame(
  x = round(rnorm(n), 2), z = round(runif(n, 1, 9), 1), a = rep(c("mid", "High", "low"), 16),
  b = rep(c("u", "t"), each = 3), c = rep(c(10, 9), each = 6), g = rep(c("g3", "g1", "g4", "g2"), each = 12),
  flag = runif(n) < 0.5, time = c(replicate(4, sample(12))), dose = sample(c(1, 2, 3, 5), n, TRUE), size = sample(7:12, n, TRUE),
  w = round(runif(n, 0.5, 2), 1), censored = sample(c("none", "right", "left", "interval"), n, TRUE),
  y = round(rnorm(n, 1), 2), amount = round(rgamma(n, 3), 2), share = round(rbeta(n, 2, 3), 2), count = rpois(n, 1.5),
  rating = sample(4, n, TRUE), "body mass" = round(rnorm(n, 70, 9)), check.names = FALSE
)
write.csv(d, "table.csv", row.names = FALSE, quote = FALSE)
d <- read.csv("table.csv", check.names = FALSE, stringsAsFactors = TRUE)

designs <- lapply(c(
  "x + z", "b * a * x", "x:z + x + b:a + a", "x:a", "0 + x + a + b", "a:b - 1", "b:a + b", "a/x", "(a + b)/x", "x %in% b + b",
  "(x + a + b)^2 - a:b", "(x + z + b + flag)^3", "0 + x:a + b", "-1 + x + 1", "a * b - a", "factor(c) * b", "factor(time)",
  "I(x^2) + log(z) + sqrt(z + 1) + scale(z)", "scale(z, scale = FALSE):b + scale(x, center = F)", "poly(z, 4) * b",
  "poly(x, 2, raw = TRUE) + poly(z, 1)", "I(x > 0) * z + flag", "0 + I(x > 0 & !flag)", "I(1/2 * x - -z^2/(3 - x)) + I(2^-x^2)",
  "I((x > 0)/2) + I(z - mean(z))", 'relevel(a, "mid") + I(b == "u")', 'factor(a, levels = c("mid", "low", "High"))',
  "`body mass` * b", "ifelse(flag, x, pmax(z, 3)) + sin(2 * pi * z) + abs(x) + offset(z)"
), function(terms) {
  X <- model.matrix(as.formula(paste("y ~", terms)), d)
  X <- X[, colnames(X) != "(Intercept)", drop = FALSE]
  list(terms = terms, labels = I(colnames(X)), sums = I(drop(sin(1:n) %*% X)))
})

# The log likelihood where the parameters have these values. Each centred intercept is given apart from the means.
cx <- d$x - mean(d$x)
eta <- 0.4 + 0.3 * cx
model <- function(formulas, family, terms, ...) {
  values <- modifyList(list(centred_Intercept = 0.4, b = I(0.3)), list(...))
  family <- strsplit(family, " ")[[1]]
  list(formulas = I(formulas), family = family[1], link = c(family, "")[2], values = values, likelihood = sum(terms))
}
dbb <- function(y, size, a, b) lchoose(size, y) + lbeta(y + a, size - y + b) - lbeta(a, b)
inflated <- function(p, mass) log(p * (d$count == 0) + (1 - p) * mass)
hurdle <- function(p, mass, zero) log(ifelse(d$count == 0, p, (1 - p) * mass / (1 - zero)))
censoring <- function(density, cdf, y, end, lower = -Inf, upper = Inf) {
  censored <- d$censored
  log(ifelse(censored == "none", density(y), ifelse(censored == "right", cdf(upper) - cdf(y),
    ifelse(censored == "left", cdf(y) - cdf(lower), cdf(end) - cdf(y))
  )) / (cdf(upper) - cdf(lower)))
}
ordinal <- function(cdf) log(cdf(c(-1, 0.2, 1, Inf)[d$rating] - 0.3 * cx) - cdf(c(-Inf, -1, 0.2, 1)[d$rating] - 0.3 * cx))
lagged <- function(values, lag) ifelse(d$time > lag, values[match(paste(d$g, d$time - lag), paste(d$g, d$time))], 0)
group <- as.integer(d$g)
u <- matrix(sin(1:12), 3)
L <- t(chol(matrix(c(1, 0.3, -0.2, 0.3, 1, 0.5, -0.2, 0.5, 1), 3)))
nested <- as.integer(interaction(d$g, d$b, lex.order = TRUE))
odds <- cbind(0, eta, -0.2 + 0.1 * (d$z - mean(d$z)))
mu <- exp(eta)
p <- plogis(eta)
models <- with(d, list(
  model("y ~ x", "gaussian", dnorm(y, eta, 2, TRUE), sigma = 2),
  model("log(amount) ~ x + offset(log(w))", "gaussian", dnorm(log(amount), eta + log(w), 2, TRUE), sigma = 2),
  model("amount ~ x", "gaussian log", dnorm(amount, mu, 2, TRUE), sigma = 2),
  model(c("y ~ x", "sigma ~ 0 + b", "nu ~ 1"), "student", dt((y - eta) / exp(c(0.1, 0.5)[b]), 1 + exp(2), log = TRUE) - c(0.1, 0.5)[b],
    b_sigma = c(0.1, 0.5), Intercept_nu = 2
  ),
  model("y | se(w) ~ x", "gaussian", dnorm(y, eta, w, TRUE)),
  model("y | se(w, sigma = TRUE) + weights(z) ~ x", "gaussian", d$z * dnorm(y, eta, sqrt(w^2 + 4), TRUE), sigma = 2),
  model("y | trunc(lb = -3, ub = 5 + w) ~ x", "gaussian", log(dnorm(y, eta, 2) / (pnorm(5 + w, eta, 2) - pnorm(-3, eta, 2))), sigma = 2),
  model("y | cens(censored, z + 4) + trunc(-3, 14) ~ x", "gaussian",
    censoring(\(v) dnorm(v, eta, 4), \(v) pnorm(v, eta, 4), y, d$z + 4, -3, 14), sigma = 4
  ),
  model("amount | cens(flag) ~ x", "lognormal", ifelse(flag, plnorm(amount, eta, 2, FALSE, TRUE), dlnorm(amount, eta, 2, TRUE)), sigma = 2),
  model("amount ~ x", "gamma", dgamma(amount, 3, 3 / mu, log = TRUE), shape = 3),
  model("amount ~ x", "gamma inverse", dgamma(amount, 3, 3 * (eta + 2), log = TRUE), shape = 3, centred_Intercept = 2.4),
  model("amount | cens(censored, z + 9) ~ x", "weibull",
    censoring(\(v) dweibull(v, 0.8, mu / gamma(1 + 1 / 0.8)), \(v) pweibull(v, 0.8, mu / gamma(1 + 1 / 0.8)), amount, d$z + 9), shape = 0.8
  ),
  model('amount | cens(b == "u") ~ x', "exponential", ifelse(b == "u", -amount / mu, dexp(amount, 1 / mu, TRUE))),
  model(c("share ~ x", "phi ~ 0 + w"), "beta", dbeta(share, p * exp(w), (1 - p) * exp(w), log = TRUE), b_phi = I(1)),
  model("flag ~ x", "bernoulli", dbinom(flag, 1, p, TRUE)),
  model("b ~ x", "bernoulli probit", dbinom(b == "u", 1, pnorm(eta), TRUE)),
  model("I(y > 1) ~ x", "bernoulli cauchit", dbinom(y > 1, 1, pcauchy(eta), TRUE)),
  model("count | trials(size) ~ x", "binomial", dbinom(count, size, p, TRUE)),
  model("cbind(count, dose) ~ x", "binomial cloglog", dbinom(count, count + dose, 1 - exp(-mu), TRUE)),
  model("count | trials(12) ~ x", "beta_binomial", dbb(count, 12, 5 * p, 5 * (1 - p)), phi = 5),
  model("count ~ x", "poisson sqrt", dpois(count, (eta + 1)^2, TRUE), centred_Intercept = 1.4),
  model("dose | trunc(lb = 1) ~ x", "poisson", dpois(dose, mu, TRUE) - log1p(-exp(-mu))),
  model("dose | trunc(1, size) + weights(w) ~ x", "poisson", w * log(dpois(dose, mu) / (ppois(size, mu) - exp(-mu)))),
  model("count ~ x", "negbinomial", dnbinom(count, 3, mu = mu, log = TRUE), shape = 3),
  model(c("count ~ x", "zi ~ 0 + w"), "zero_inflated_poisson", inflated(plogis(-w), dpois(count, mu)), b_zi = I(-1)),
  model("count | weights(w) ~ x", "zero_inflated_negbinomial", w * inflated(0.2, dnbinom(count, 3, mu = mu)), shape = 3, zi = 0.2),
  model("count | trials(size) ~ x", "zero_inflated_binomial", inflated(0.2, dbinom(count, size, p)), zi = 0.2),
  model("count ~ x", "hurdle_poisson", hurdle(0.2, dpois(count, mu), exp(-mu)), hu = 0.2),
  model("count ~ x", "hurdle_negbinomial", hurdle(0.2, dnbinom(count, 3, mu = mu), dnbinom(0, 3, mu = mu)), shape = 3, hu = 0.2),
  model("rating ~ x", "cumulative", ordinal(plogis), centred_Intercept = c(-1, 0.2, 1)),
  model("rating | weights(w) ~ x", "cumulative probit", w * ordinal(pnorm), centred_Intercept = c(-1, 0.2, 1)),
  model(c("a ~ x", "mumid ~ z"), "categorical", odds[cbind(1:n, a)] - log(rowSums(exp(odds))),
    centred_Intercept_low = 0.4, b_low = I(0.3), centred_Intercept_mid = -0.2, b_mid = I(0.1)
  ),
  model("y ~ x + (x + b | g)", "gaussian", dnorm(y, eta + rowSums(t(1:3 * L %*% u)[group, ] * cbind(1, x, b == "u")), 2, TRUE),
    sigma = 2, sd_g = 1:3, L_g = L, z_g = u
  ),
  model("y ~ x + (x || g) + (0 + log(z) | g)", "gaussian", dnorm(y, eta + rowSums(t(1:3 * u)[group, ] * cbind(1, x, log(d$z))), 2, TRUE),
    sigma = 2, sd_g = 1:3, z_g = u
  ),
  model("y ~ x + (1 | g/b) + (1 | c)", "gaussian", dnorm(y, eta + sin(group) + 2 * cos(nested) + 3 * (c == 10), 2, TRUE),
    sigma = 2, sd_g = 1, z_g = sin(1:4), sd_g_b = 2, z_g_b = cos(1:8), sd_c = 3, z_c = 0:1
  ),
  model('y ~ x + mo(dose) + mo(ordered(a, levels = c("low", "mid", "High")))', "gaussian",
    dnorm(y, eta + 0.5 * 4 * c(0, 0.1, 0.3, 0.6, 1)[dose] - 2 * c(1, 0, 0.25)[a], 2, TRUE),
    sigma = 2, b_mo_dose = 0.5, shares_mo_dose = 1:4 / 10, b_mo_a = -1, shares_mo_a = c(0.25, 0.75)
  ),
  model("y ~ x + ar(time, g, p = 2)", "gaussian", dnorm(y, eta + 0.5 * lagged(y - eta, 1) - 0.2 * lagged(y - eta, 2), 2, TRUE),
    sigma = 2, ar = c(0.5, -0.2)
  ),
  model("y ~ x + s(z, by = b)", "gaussian", dnorm(y, eta + c(0.1, -0.2)[b] * (d$z - mean(d$z)), 2, TRUE),
    sigma = 2, b_s_z = c(0.1, -0.2), sd_s_z = 1:2, z_s_z = matrix(0, 2, 8)
  )
))

# The prior covariance of a smooth's curved part between some rows, over its mean variance at the distinct values.
smooths <- lapply(c(10, 4), function(k) {
  smooth <- mgcv::smoothCon(mgcv::s(z, k = k), d, absorb.cons = TRUE, diagonal.penalty = TRUE)[[1]]
  Z <- mgcv::smooth2random(smooth, names(d), type = 2)$rand[[1]]
  list(k = k, covariance = c(tcrossprod(Z[1:4, ])) / mean(rowSums(Z[!duplicated(d$z), ]^2)))
})

lines <- function(items) paste0("[\n", paste(sapply(items, jsonlite::toJSON, auto_unbox = TRUE, digits = I(12)), collapse = ",\n"), "\n]")
cat(sprintf('{"designs": %s,\n"models": %s,\n"smooths": %s}\n', lines(designs), lines(models), lines(smooths)), file = "expected.json")
