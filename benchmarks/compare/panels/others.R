# Usage: Rscript others.R FOLDER
# Writes further panels and series, from R's AER, nlme, plm and datasets, to FOLDER/panels.
folder <- file.path(commandArgs(trailingOnly = TRUE)[1], "panels")
dir.create(folder, recursive = TRUE, showWarnings = FALSE)
data(Municipalities, USSeatBelts, NaturalGas, FrozenJuice, package = "AER")
data(Guns, Fatalities, USAirlines, USMacroG, package = "AER")
data(BodyWeight, Soybean, Ovary, Milk, Dialyzer, Spruce, package = "nlme")
data(Gasoline, Crime, package = "plm")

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

# These shaped no default.
with(Guns, panel("guns", state, year, data.frame(violent, murder, robbery, prisoners)))
with(Fatalities, panel("drivers", state, year, data.frame(spirits, unemp, beertax, fatal)))
with(USAirlines, panel("airlines", firm, year, data.frame(output, cost, price, load)))
with(Gasoline, panel("petrol", country, year, data.frame(lgaspcar, lincomep, lrpmg, lcarpcap)))
with(Crime, panel("crime", county, year, data.frame(crmrte, prbarr, avgsen, wcon)))
with(Milk, panel("milk", Cow, Time, data.frame(protein)))
with(Dialyzer, panel("filters", Subject, pressure, data.frame(rate)))
with(Spruce, panel("spruce", Tree, days, data.frame(logSize)))
with(Indometh, panel("drug", Subject, time, data.frame(conc)))
series("heating", UKgas)
series("lake", LakeHuron)
series("beaver", beaver2$temp)
series("belts", Seatbelts[, c("drivers", "front", "rear", "kms")])
series("stocks", EuStockMarkets)
series("economy", USMacroG[, c("gdp", "invest", "unemp", "tbill")])
