"""The trusted side: server, bot and command line."""
