// What the attributes take as arguments.
namespace BenchmarkDotNet.Jobs
{
    public enum RuntimeMoniker
    {
        HostProcess, Mono, Net462, Net472, Net48, Net481, NetCoreApp31, Net50, Net60, Net70, Net80, Net90,
        Net10_0, Net11_0, NativeAot70, NativeAot80, NativeAot90, NativeAot10_0,
    }
}

namespace BenchmarkDotNet.Engines
{
    public enum RunStrategy { Throughput, ColdStart, Monitoring }
}

namespace BenchmarkDotNet.Diagnosers
{
    public enum DisassemblySyntax { Masm, Intel, Att }
}

namespace BenchmarkDotNet.Order
{
    public enum SummaryOrderPolicy { Default, FastestToSlowest, SlowestToFastest, Method, Declared }
    public enum MethodOrderPolicy { Declared, Alphabetical }
}

namespace BenchmarkDotNet.Configs
{
    public enum BenchmarkLogicalGroupRule { ByMethod, ByJob, ByParams, ByCategory }
}

namespace BenchmarkDotNet.Mathematics
{
    public enum NumeralSystem { Arabic, Roman, Stars }
}

namespace BenchmarkDotNet.Columns
{
    public static class Column
    {
        public const string Method = "Method", Job = "Job", Runtime = "Runtime", Toolchain = "Toolchain",
            Mean = "Mean", Error = "Error", StdDev = "StdDev", Median = "Median", Ratio = "Ratio",
            RatioSD = "RatioSD", Gen0 = "Gen0", Gen1 = "Gen1", Gen2 = "Gen2", Allocated = "Allocated",
            AllocRatio = "Alloc Ratio", CodeSize = "Code Size", EnvironmentVariables = "EnvironmentVariables";
    }
}
