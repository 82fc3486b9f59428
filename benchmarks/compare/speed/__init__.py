"""The imputer's speed: on one thread and on two, on wide and long tables, and in serving."""
