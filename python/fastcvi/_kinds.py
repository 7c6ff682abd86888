"""The kinds that a user may give a column. The command line lists them before it loads NumPy."""

KINDS = (
    *("number", "flag", "rating", "category", "answers", "vector"),
    *("date", "identifier", "text", "ignored"),
)
