"""From a coded table to the numbers that one column's model looks at."""
