"""The experiment of Aquino, Curtis and Verri (BRACIS 2023): `python -m benches.sledge_paper`."""
