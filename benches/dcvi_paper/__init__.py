"""The DCVI paper's comparison: `python -m benches.dcvi_paper`."""
