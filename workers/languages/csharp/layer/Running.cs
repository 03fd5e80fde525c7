// Entry points run nothing here. They record which classes the snippet's Main chose.
using System.Reflection;

namespace BenchmarkDotNet.Running;

public static class BenchmarkRunner
{
    internal static readonly List<Type> Chosen = [];
    // Those that the snippet wrote out itself, since Main is given none.
    internal static readonly List<string> Arguments = [];

    public static object Run<T>(object config = null, string[] args = null) => Run(typeof(T), config, args);

    public static object Run(Type type, object config = null, string[] args = null) => Run([type], config, args);

    public static object Run(Assembly assembly, object config = null, string[] args = null) =>
        Run(assembly.GetTypes(), config, args);

    public static object Run(Type[] types, object config = null, string[] args = null)
    {
        Chosen.AddRange(types);
        Arguments.AddRange(args ?? []);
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

    public object Run(string[] args = null, object config = null) => BenchmarkRunner.Run(types, config, args);

    public object RunAll(object config = null, string[] args = null) => Run(args);

    public object RunAllJoined(object config = null, string[] args = null) => Run(args);
}
