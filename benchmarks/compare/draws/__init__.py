"""Draws against R's mice: the coverage of pooled intervals, and the energy distance."""
