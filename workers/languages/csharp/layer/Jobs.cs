// Attributes that steer BenchmarkDotNet's own measuring or its report. The reply names them as having no effect.
using BenchmarkDotNet.Engines;
using BenchmarkDotNet.Jobs;

namespace BenchmarkDotNet.Attributes;

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
public abstract class SteeringAttribute : Attribute;

// A job's runtime and strategy do change the meaning, so the plug-in looks at them.
public abstract class JobAttribute(RuntimeMoniker runtime, RunStrategy strategy = default) : SteeringAttribute
{
    public RuntimeMoniker Runtime { get; } = runtime;
    public RunStrategy Strategy { get; } = strategy;
}

public class SimpleJobAttribute(
    RunStrategy runStrategy, RuntimeMoniker runtimeMoniker, int launchCount = 0, int warmupCount = 0,
    int iterationCount = 0, int invocationCount = 0, string id = null, bool baseline = false)
    : JobAttribute(runtimeMoniker, runStrategy)
{
    public SimpleJobAttribute(
        int launchCount = 0, int warmupCount = 0, int iterationCount = 0, int invocationCount = 0,
        string id = null, bool baseline = false) : this(RunStrategy.Throughput, RuntimeMoniker.HostProcess) { }

    public SimpleJobAttribute(
        RunStrategy runStrategy, int launchCount = 0, int warmupCount = 0, int iterationCount = 0,
        int invocationCount = 0, string id = null, bool baseline = false)
        : this(runStrategy, RuntimeMoniker.HostProcess) { }

    public SimpleJobAttribute(
        RuntimeMoniker runtimeMoniker, int launchCount = 0, int warmupCount = 0, int iterationCount = 0,
        int invocationCount = 0, string id = null, bool baseline = false)
        : this(RunStrategy.Throughput, runtimeMoniker) { }
}

public class DryJobAttribute(RuntimeMoniker runtimeMoniker = default) : JobAttribute(runtimeMoniker);
public class ShortRunJobAttribute(RuntimeMoniker runtimeMoniker = default) : JobAttribute(runtimeMoniker);
public class MediumRunJobAttribute(RuntimeMoniker runtimeMoniker = default) : JobAttribute(runtimeMoniker);
public class LongRunJobAttribute(RuntimeMoniker runtimeMoniker = default) : JobAttribute(runtimeMoniker);
public class VeryLongRunJobAttribute(RuntimeMoniker runtimeMoniker = default) : JobAttribute(runtimeMoniker);

public class InProcessAttribute(bool dontLogOutput = false) : SteeringAttribute;
public class RyuJitX64JobAttribute : SteeringAttribute;
public class WarmupCountAttribute(int warmupCount) : SteeringAttribute;
public class MinWarmupCountAttribute(int minWarmupCount, bool forceAutoWarmup = false) : SteeringAttribute;
public class MaxWarmupCountAttribute(int maxWarmupCount, bool forceAutoWarmup = false) : SteeringAttribute;
public class IterationCountAttribute(int targetIterationCount) : SteeringAttribute;
public class MinIterationCountAttribute(int minTargetIterationCount) : SteeringAttribute;
public class MaxIterationCountAttribute(int maxTargetIterationCount) : SteeringAttribute;
public class IterationTimeAttribute(double milliseconds) : SteeringAttribute;
public class MinIterationTimeAttribute(double milliseconds) : SteeringAttribute;
public class InvocationCountAttribute(int invocationCount, int unrollFactor = 1) : SteeringAttribute;
public class ProcessCountAttribute(int processLaunchCount) : SteeringAttribute;
public class MaxRelativeErrorAttribute(double maxRelativeError) : SteeringAttribute;
public class EvaluateOverheadAttribute(bool value = true) : SteeringAttribute;
public class KeepBenchmarkFilesAttribute(bool value = true) : SteeringAttribute;

public class OrdererAttribute(
    Order.SummaryOrderPolicy summaryOrderPolicy = default, Order.MethodOrderPolicy methodOrderPolicy = default)
    : SteeringAttribute;
public class GroupBenchmarksByAttribute(params Configs.BenchmarkLogicalGroupRule[] rules) : SteeringAttribute;
public class RankColumnAttribute(Mathematics.NumeralSystem system = default) : SteeringAttribute;
public class CategoriesColumnAttribute : SteeringAttribute;
public class BaselineColumnAttribute : SteeringAttribute;
public class MinColumnAttribute : SteeringAttribute;
public class MaxColumnAttribute : SteeringAttribute;
public class MeanColumnAttribute : SteeringAttribute;
public class MedianColumnAttribute : SteeringAttribute;
public class StdDevColumnAttribute : SteeringAttribute;
public class AllStatisticsColumnAttribute : SteeringAttribute;
public class HtmlExporterAttribute : SteeringAttribute;
public class CsvExporterAttribute : SteeringAttribute;
public class RPlotExporterAttribute : SteeringAttribute;

public class MarkdownExporterAttribute : SteeringAttribute
{
    public class GitHub : SteeringAttribute;
}
