# Writes the made-up tables of this folder with R, haven and LibreOffice. Run it here: Rscript record.R
library(haven)

trial <- data.frame(
  y = c(0.1 + 0.2, -1.234, NA, 1e6), n = 1:4, site = c("Genève", "St Louis", NA, "Genève"),
  dose = ordered(c("high", "low", "high", NA), c("low", "mid", "high")),
  arm = factor(c("b", "a", "a", "b"), c("b", "a")), ok = c(TRUE, FALSE, NA, TRUE),
  day = as.Date(c("2024-02-29", "1899-12-31", NA, "1970-01-01")),
  at = as.POSIXct(c("2024-03-01 14:30:00", NA, "1969-12-31 23:59:59", "2000-01-01 00:00:00"), tz = "UTC"))
saveRDS(trial, "trial.rds")
saveRDS(trial, "trial-2.rds", version = 2, compress = "bzip2")

# The forms that R and its packages use for vectors that look plain.
odd <- data.frame(text = as.character(c(1.5, 2.5)), group = factor(c(10L, 2L)), sorted = sort(c(2.5, 1)),
                  row.names = c("Ann", "Bob"))
odd$day <- structure(c(19782L, 0L), class = c("IDate", "Date"))
odd$id <- bit64::as.integer64(c("9007199254740993", NA))
odd$latin <- iconv(c("é", "ü"), "UTF-8", "latin1")
odd$m <- matrix(1:4, 2, dimnames = list(NULL, c("a", "b")))
odd$list <- list(1, "a")
attr(odd, ".internal.selfref") <- new("externalptr")
fit <- lm(mpg ~ wt, mtcars[1:3, ])
compiled <- compiler::cmpfun(function(x) for (i in x) print(i + 1))
save(fit, compiled, odd, trial, file = "two.RData", compress = "xz")
saveRDS(data.frame(y = c(1.5, 2, 4, 3, 7, 5), ch = c("2", "1", "10")), "numerals.rds")
saveRDS(list(N = 3), "list.rds")
saveRDS(data.frame(row = 1:2e8), "long.rds")

answers <- c(never = 1, sometimes = 2, often = 3)
survey <- data.frame(
  often = labelled_spss(c(3, 1, 9, 3), c(answers, refused = 9), na_values = 9, label = "How often?"),
  age = labelled_spss(c(30, -1, 99, 41.5), c("99 or more" = 99), na_range = c(-9, -1)),
  sex = labelled_spss(c("m", "f", "x", "f"), c(female = "f", male = "m"), na_values = "x"),
  day = as.Date(c("2024-02-29", "1950-01-01", NA, "1970-01-01")), at = trial$at)
write_sav(survey, "survey.sav", compress = "zsav")
saveRDS(survey, "survey.rds")
survey$often <- labelled(c(3, 1, tagged_na("a"), 3), c(answers, refused = tagged_na("a")), label = "How often?")
survey$age <- labelled(c(30, NA, 99, 41.5), c("99 or more" = 99))
survey$sex <- c("male", "female", "", "female")
write_dta(survey, "survey.dta")
write_dta(survey, "survey-10.dta", version = 10)
survey$often <- c(3, 1, NA, 3)
write_xpt(zap_labels(survey), "survey.xpt", version = 5)
write_sas(zap_labels(survey), "survey.sas7bdat")

system2("soffice", c("--headless", "--convert-to", "ods", "book.fods"))
system2("soffice", c("--headless", "--convert-to", "xlsx", "book.fods"))
