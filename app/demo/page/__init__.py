"""A small thread page for the demo, in place of GitHub's."""
