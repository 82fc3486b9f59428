"""One column's model: its metric, its search, its cells and their machines."""
