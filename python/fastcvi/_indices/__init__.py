"""One index a module. The public names are exported by `fastcvi` itself."""
