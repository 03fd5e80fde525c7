using BenchmarkDotNet.Attributes;

[MemoryDiagnoser]
public class Lines
{
    string text;

    [Params(10, 1000)]
    public int Count { get; set; }

    [GlobalSetup]
    public void Setup() => text = string.Join('\n', Enumerable.Range(0, Count));

    [Benchmark]
    public int CountLines() => Text.CountLines(text);

    [Check]
    [Arguments(""), Arguments("\n"), Arguments("a\r\nb")]
    public int Edges(string sample) => Text.CountLines(sample);
}
