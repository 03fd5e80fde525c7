using BenchmarkDotNet.Attributes;

public class Bench
{
    ulong state = 3;

    // Carrying the state keeps one call from overlapping with the next.
    [Benchmark]
    public void Mix() => state = Lib.Mix(state);
}
