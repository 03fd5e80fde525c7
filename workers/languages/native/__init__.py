"""C, C++ and Rust snippets, which share one driver and one way of varying layouts."""
