// The attributes that say what to run. Their names and parameters are those that BenchmarkDotNet users write.
namespace BenchmarkDotNet.Attributes;

public class BenchmarkAttribute : Attribute
{
    public bool Baseline { get; set; }
    public string Description { get; set; }
    public int OperationsPerInvoke { get; set; } = 1;
}

// benchbot's own: the method's result is compared for every case, and never timed.
public class CheckAttribute : Attribute;

public class ParamsAttribute(params object[] values) : Attribute
{
    // A lone null arrives as no array at all.
    public object[] Values { get; } = values ?? [null];
    public int Priority { get; set; }
}

public class ParamsAllValuesAttribute : Attribute;

[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public class ArgumentsAttribute(params object[] values) : ParamsAttribute(values);

public class ParamsSourceAttribute(Type type, string name) : Attribute
{
    public ParamsSourceAttribute(string name) : this(null, name) { }
    public Type Type { get; } = type;
    public string Name { get; } = name;
    public int Priority { get; set; }
}

public class ArgumentsSourceAttribute(Type type, string name) : ParamsSourceAttribute(type, name)
{
    public ArgumentsSourceAttribute(string name) : this(null, name) { }
}

[AttributeUsage(AttributeTargets.Class, AllowMultiple = true)]
public class GenericTypeArgumentsAttribute(params Type[] types) : Attribute
{
    public Type[] Types { get; } = types;
}

public abstract class TargetedAttribute : Attribute
{
    public string[] Targets { get; set; } = [];
    public string Target { get => Targets.FirstOrDefault(); set => Targets = value.Split(','); }
}

public class GlobalSetupAttribute : TargetedAttribute;
public class GlobalCleanupAttribute : TargetedAttribute;
public class IterationSetupAttribute : TargetedAttribute;
public class IterationCleanupAttribute : TargetedAttribute;

[AttributeUsage(AttributeTargets.All, AllowMultiple = true)]
public class BenchmarkCategoryAttribute(params string[] categories) : Attribute
{
    public string[] Categories { get; } = categories;
}

public class MemoryDiagnoserAttribute(bool displayGenColumns = true) : Attribute
{
    public bool DisplayGenColumns { get; } = displayGenColumns;
}

public class DisassemblyDiagnoserAttribute(
    int maxDepth = 1, Diagnosers.DisassemblySyntax syntax = default, bool printSource = false,
    bool printInstructionAddresses = false, bool exportGithubMarkdown = true, bool exportHtml = false,
    bool exportCombinedDisassemblyReport = false, bool exportDiff = false, params string[] filters) : Attribute
{
    public string[] Filters { get; } = filters;
}

public class HideColumnsAttribute(params string[] names) : Attribute
{
    public string[] Names { get; } = names;
}
