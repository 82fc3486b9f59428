# Usage: Rscript mice.R FOLDER METHOD M
# Completes FOLDER/in_*.csv m times each. Writes out_*.csv (the m tables stacked) and seconds.txt.
suppressMessages({library(mice); library(rpart)})
arguments <- commandArgs(trailingOnly = TRUE)
set.seed(1)
seconds <- c()
for (path in sort(Sys.glob(file.path(arguments[1], "in_*.csv")))) {
  table <- read.csv(path, na.strings = "", stringsAsFactors = TRUE)
  # With one incomplete column every sweep draws from the same distribution.
  sweeps <- if (sum(colSums(is.na(table)) > 0) > 1) 5 else 1
  # The parametric method has a form for each type of column.
  method <- if (arguments[2] != "norm") arguments[2]
  started <- proc.time()[["elapsed"]]
  imputed <- suppressWarnings(mice(table, m = as.integer(arguments[3]), method = method,
                                   defaultMethod = c("norm", "logreg", "polyreg", "polr"),
                                   maxit = sweeps, printFlag = FALSE, remove.collinear = FALSE,
                                   remove.constant = FALSE))
  seconds <- c(seconds, proc.time()[["elapsed"]] - started)
  write.csv(complete(imputed, "long")[names(table)], sub("in_([0-9]+.csv)$", "out_\\1", path),
            row.names = FALSE, na = "")
}
writeLines(format(seconds), file.path(arguments[1], "seconds.txt"))
