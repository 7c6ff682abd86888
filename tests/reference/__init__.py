"""Plain NumPy readings of each definition: slow, short, and independent of the package."""
