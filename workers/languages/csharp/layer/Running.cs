// Entry points run nothing here. They record which classes the snippet's Main chose.
using System.Reflection;

namespace BenchmarkDotNet.Running;

public static class BenchmarkRunner
{
    internal static readonly List<Type> Chosen = [];

    public static object Run<T>(object config = null, string[] args = null) => Run(typeof(T));

    public static object Run(Type type, object config = null, string[] args = null) => Run([type]);

    public static object Run(Assembly assembly, object config = null, string[] args = null) =>
        Run(assembly.GetTypes());

    public static object Run(Type[] types, object config = null, string[] args = null)
    {
        Chosen.AddRange(types);
        return null;
    }
}

public class BenchmarkSwitcher(Type[] types)
{
    public BenchmarkSwitcher(Assembly assembly) : this(assembly.GetTypes()) { }

    public static BenchmarkSwitcher FromAssembly(Assembly assembly) => new(assembly);

    public static BenchmarkSwitcher FromAssemblies(Assembly[] assemblies) =>
        new(assemblies.SelectMany(assembly => assembly.GetTypes()).ToArray());

    public static BenchmarkSwitcher FromTypes(Type[] types) => new(types);

    public object Run(string[] args = null, object config = null) => BenchmarkRunner.Run(types);

    public object RunAll(object config = null, string[] args = null) => Run();

    public object RunAllJoined(object config = null, string[] args = null) => Run();
}
