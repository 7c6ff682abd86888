"""The default rule: from a table to a sample, its candidate clusterings, and their scores."""
