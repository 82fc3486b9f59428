# Usage: Rscript pan.R FILE M
# Draws the column y of each table in FILE m times, and writes the m columns over FILE.
suppressMessages(library(mice))
arguments <- commandArgs(trailingOnly = TRUE)
set.seed(1)
tables <- read.csv(arguments[1])
drawn <- lapply(split(tables[-1], tables$table), function(table) {
  predictors <- make.predictorMatrix(table)
  predictors["y", "unit"] <- -2
  imputed <- mice(table, m = as.integer(arguments[2]), method = ifelse(names(table) == "y", "2l.pan", ""),
                  predictorMatrix = predictors, maxit = 1, printFlag = FALSE)
  sapply(complete(imputed, "all"), function(completed) completed$y)
})
write.csv(do.call(rbind, drawn), arguments[1], row.names = FALSE)
