"""Python snippets."""
