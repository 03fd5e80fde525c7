"""C# snippets, written as for BenchmarkDotNet."""
