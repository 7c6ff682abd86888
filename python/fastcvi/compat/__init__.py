"""Stand-ins for the `sledge` and `sledgehammer` packages: change the import and nothing else."""

from . import sledge, sledgehammer

__all__ = ["sledge", "sledgehammer"]
