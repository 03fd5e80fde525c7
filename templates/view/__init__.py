"""What a report shows, worked out once from the results for Markdown, HTML and the terminal."""
