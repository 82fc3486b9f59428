"""The four entry points, one a module, and `filling`, which two of them and the command share."""
