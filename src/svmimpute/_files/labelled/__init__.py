"""SPSS, Stata and SAS files, through pyreadstat: numbers and text, with labels and formats."""
