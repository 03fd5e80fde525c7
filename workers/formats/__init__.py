"""One reader per benchmark tool."""
