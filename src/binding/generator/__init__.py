"""Derives the headers and the bindings from the tables. doc/bindings.md describes them."""
