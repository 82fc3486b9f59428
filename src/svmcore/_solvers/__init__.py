"""The methods that solve a `Problem`. Each module's `run` has the signature in `contract`."""
