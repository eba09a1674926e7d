# Rscript multilevel.R FOLDER: writes everyday multilevel programs of brms, their data, and FOLDER/models.txt.

dataset <- function(name, package) as.data.frame(get(data(list = name, package = package)))

models <- list(
  sleepstudy = list(Reaction ~ Days + (Days | Subject), dataset("sleepstudy", "lme4"), "gaussian"),
  cbpp = list(incidence | trials(size) ~ period + (1 | herd), dataset("cbpp", "lme4"), "binomial"),
  dyestuff = list(Yield ~ 1 + (1 | Batch), dataset("Dyestuff", "lme4"), "gaussian"),
  penicillin = list(diameter ~ 1 + (1 | plate) + (1 | sample), dataset("Penicillin", "lme4"), "gaussian"),
  pastes = list(strength ~ 1 + (1 | batch / cask), dataset("Pastes", "lme4"), "gaussian"),
  oats = list(yield ~ nitro + (1 | Block / Variety), dataset("Oats", "nlme"), "gaussian"),
  orthodont = list(distance ~ age + Sex + (age | Subject), dataset("Orthodont", "nlme"), "gaussian"),
  epilepsy = list(count ~ zAge + zBase * Trt + (1 | patient), dataset("epilepsy", "brms"), "poisson"),
  kidney = list(time | cens(censored) ~ age * sex + disease + (age | patient), dataset("kidney", "brms"), "lognormal"),
  inhaler = list(rating ~ period + carry + treat + (1 | subject), dataset("inhaler", "brms"), "cumulative")
)

plain <- function(value) {
  if (length(dim(value)) > 1) return(unclass(unname(value)))
  if (is.null(dim(value)) && length(value) == 1) jsonlite::unbox(as.vector(value)) else as.vector(value)
}

folder <- commandArgs(trailingOnly = TRUE)[1]
dir.create(folder, showWarnings = FALSE, recursive = TRUE)
for (name in names(models)) {
  writeLines(do.call(brms::stancode, models[[name]]), file.path(folder, paste0(name, ".stan")))
  values <- lapply(do.call(brms::standata, models[[name]]), plain)
  jsonlite::write_json(values, file.path(folder, paste0(name, ".json")), digits = NA)
}
writeLines(paste0(names(models), ".stan ", names(models), ".json"), file.path(folder, "models.txt"))
