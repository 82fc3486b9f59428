"""Panels, time series and clusters, against interpolation, LightGBM with lags and R's mice."""
