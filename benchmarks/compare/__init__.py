"""Comparisons with other libraries on public tables: `python -m benchmarks.compare.NAME`.

asv imports every module under its benchmark folder, so its suite lives apart, in `tracked/`.
"""
