# The side of formulas.py that needs R.
#   formulas.R tables FOLDER NAME...  saves public tables as CSV
#   formulas.R programs FILE          for each model in that JSON file, writes brms's program under the same priors,
#                                     its data, and which of its quantities is which of Credence's
arguments <- commandArgs(trailingOnly = TRUE)

save_table <- function(name, folder) {
  table <- switch(name,
    # Rubin (1981), Estimation in parallel randomized experiments.
    schools = data.frame(school = LETTERS[1:8], y = c(28, 8, -3, 7, -1, 1, 18, 12), se = c(15, 10, 16, 11, 9, 11, 10, 18)),
    LakeHuron = data.frame(year = 1875:1972, level = as.numeric(LakeHuron)),
    get(suppressWarnings(data(list = name, package = c("lme4", "brms", "MASS", "nlme", "datasets"))))
  )
  write.csv(table, file.path(folder, paste0(name, ".csv")), row.names = FALSE)
}

translate <- function(model) {
  table <- read.csv(model$table, stringsAsFactors = TRUE)
  family <- brms::brmsfamily(model$family, link = model$link)
  formula <- do.call(brms::bf, c(lapply(model$formulas, as.formula), list(family = family)))
  data <- brms::standata(formula, table)
  parsed <- brms::brmsterms(brms:::validate_formula(formula, data = table))
  frame <- brms:::brmsframe(parsed, brms:::validate_data(table, parsed))
  ours <- setNames(model$priors$prior, model$priors$name)
  priors <- brms::empty_prior()
  pairs <- list()
  pair <- function(our, their, factor = 1) pairs[[length(pairs) + 1]] <<- list(ours = our, theirs = their, factor = factor)
  # Credence's quantity is `factor` times brms's.
  same <- function(our, their, factor = 1, ...) {
    text <- ours[[our]]
    if (factor != 1) text <- paste0(sub("[^ ]+$", "", text), as.numeric(sub(".* (.+)\\)", "\\1", text)) / abs(factor), ")")
    priors <<- priors + brms::set_prior(text, ...)
    ours <<- ours[names(ours) != our]
    if (!is.null(their)) pair(our, their, factor)
  }
  starting <- function(prefix) names(ours)[startsWith(names(ours), prefix)]

  for (name in names(frame$dpars)) {
    dpar <- if (name == "mu") "" else name
    theirs <- if (name == "mu") "" else paste0("_", name)
    suffix <- sub("^_mu", "_", theirs)
    columns <- setdiff(colnames(data[[paste0("X", theirs)]]), "Intercept")
    slopes <- starting(paste0("b", suffix, "["))
    for (k in seq_along(columns)) same(slopes[k], sprintf("b%s[%d]", theirs, k), coef = columns[k], dpar = dpar)
    thresholds <- starting("Intercept[")
    for (k in seq_along(thresholds)) same(thresholds[k], sprintf("b_Intercept[%d]", k), class = "Intercept", coef = k)
    if (paste0("Intercept", suffix) %in% names(ours)) {
      same(paste0("Intercept", suffix), paste0("b", theirs, "_Intercept"), class = "Intercept", dpar = dpar)
    }
    if (!is.null(line <- data[[paste0("Xs", theirs)]])) {
      x <- sub("^s(.*)_1$", "\\1", colnames(line))
      same(paste0("b_s_", x, suffix), sprintf("bs%s[1]", theirs), coef(lm(line[, 1] ~ table[[x]]))[[2]], coef = colnames(line), dpar = dpar)
      basis <- data[[paste0("Zs", theirs, "_1_1")]][!duplicated(table[[x]]), ]
      same(paste0("sd_s_", x, suffix), sprintf("sds%s_1[1]", theirs), sqrt(mean(rowSums(basis^2))), class = "sds", dpar = dpar)
    }
    for (slope in starting("b_mo_")) {
      x <- sub("b_mo_", "", slope)
      same(slope, "bsp[1]", coef = paste0("mo", x))
      same(paste0("shares_mo_", x), NULL, class = "simo", coef = paste0("mo", x, "1"))
      steps <- min(table[[x]]):max(table[[x]])
      for (k in seq_along(steps[-1])) pair(sprintf("shares_mo_%s[%d to %d]", x, steps[k], steps[k + 1]), sprintf("simo_1[%d]", k))
    }
  }

  terms <- frame$frame$re
  for (id in unique(terms$id)) {
    own <- as.data.frame(terms)[terms$id == id, ]
    group <- own$group[1]
    infix <- if (own$dpar[1] == "") "" else paste0("_", own$dpar[1])
    stem <- paste0(gsub(":", "_", group), infix)
    sds <- c(intersect(paste0("sd_", stem), names(ours)), starting(paste0("sd_", stem, "[")))
    effects <- ifelse(grepl("[", sds, fixed = TRUE), sub(".*\\[(.*)\\]", ",\\1", sds), "")
    levels <- gsub("_", ":", attr(terms, "levels")[[group]])
    for (k in own$cn) {
      same(sds[k], sprintf("sd_%d[%d]", id, k), class = "sd", group = group, coef = own$coef[k], dpar = own$dpar[k])
      for (j in seq_along(levels)) pair(sprintf("r_%s[%s%s]", stem, levels[j], effects[k]), sprintf("r_%d%s_%d[%d]", id, infix, k, j))
    }
    if (!paste0("cor_", stem) %in% names(ours)) next
    same(paste0("cor_", stem), NULL, class = "cor", group = group)
    for (k in own$cn[-1]) {
      for (j in seq_len(k - 1)) pair(sprintf("cor_%s[%s%s]", stem, substring(effects[j], 2), effects[k]), sprintf("cor_%d[%d]", id, choose(k - 1, 2) + j))
    }
  }

  lags <- starting("ar[")
  if (length(lags) == 1) same(lags, lags, class = "ar", lb = -1, ub = 1)
  if (length(lags) > 1) {
    same(lags[1], lags[1], class = "ar", lb = NA, ub = NA)
    for (lag in lags[-1]) pair(lag, lag)
    ours <- ours[!names(ours) %in% lags]
  }
  for (name in names(ours)) same(name, name, class = name)

  writeLines(brms::stancode(formula, table, prior = priors), paste0(model$stem, ".stan"))
  cmdstanr::write_stan_json(unclass(brms::standata(formula, table, prior = priors)), paste0(model$stem, ".json"))
  jsonlite::write_json(pairs, paste0(model$stem, ".pairs.json"), auto_unbox = TRUE, digits = NA)
}

if (arguments[1] == "tables") {
  for (name in arguments[-(1:2)]) save_table(name, arguments[2])
} else {
  suppressMessages(library(brms))
  for (model in jsonlite::fromJSON(arguments[2], simplifyDataFrame = FALSE)) {
    model$priors <- do.call(rbind, lapply(model$priors, as.data.frame))
    tryCatch(translate(model), error = function(e) stop(model$stem, ": ", conditionMessage(e), call. = FALSE))
  }
}
