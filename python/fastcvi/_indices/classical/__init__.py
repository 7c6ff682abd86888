"""The classical internal indices. Each is a few lines on a `Summary`, whose parts they share.

docs/classical.md has their formulas, and `registry/_classical.py` their sources and rules.
"""
