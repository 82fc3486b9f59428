"""Tables of amounts: the error of their fills, and the rules that those break."""
