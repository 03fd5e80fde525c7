"""The language of comments: text in, a typed command or its mistakes out. No I/O."""
