# Usage: Rscript others.R FOLDER
# Writes ten further panels and series, from R's AER, nlme and datasets, to FOLDER/panels.
folder <- file.path(commandArgs(trailingOnly = TRUE)[1], "panels")
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
data(Municipalities, USSeatBelts, NaturalGas, FrozenJuice, package = "AER")
data(BodyWeight, Soybean, Ovary, package = "nlme")

panel <- function(name, unit, time, measures) {
  table <- data.frame(unit = as.character(unit), time = as.numeric(as.character(time)), measures)
  write.csv(na.omit(table), gzfile(file.path(folder, paste0(name, ".csv.gz"))), row.names = FALSE)
}
series <- function(name, values) panel(name, 1, seq_len(NROW(values)), as.matrix(values))

with(Municipalities, panel("towns", municipality, year, data.frame(expenditures, revenues, grants)))
with(USSeatBelts, panel("roads", state, year, data.frame(miles, fatalities, income, age)))
with(NaturalGas, panel("gas", state, year, data.frame(consumption, price, eprice, oprice, heating)))
with(BodyWeight, panel("rats", Rat, Time, data.frame(weight)))
with(Soybean, panel("soybean", Plot, Time, data.frame(weight)))
with(Ovary, panel("mares", Mare, Time, data.frame(follicles)))
series("juice", FrozenJuice)
series("co2", co2)
series("nottingham", nottem)
series("sunspots", sunspot.year)
