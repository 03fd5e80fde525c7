// Describes the runtime and the snippet's benchmarks, as workers/languages/csharp/listing.py reads them.
using System.Collections;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics.Arm;
using System.Runtime.Intrinsics.X86;
using System.Text.Json;
using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

namespace Benchbot;

static class Listing
{
    public static void Write(string path)
    {
        var snippet = Assembly.Load("Snippet");
        var main = snippet.EntryPoint;
        main.Invoke(null, main.GetParameters().Length == 0 ? null : [Array.Empty<string>()]);
        var types = BenchmarkRunner.Chosen.Count > 0 ? BenchmarkRunner.Chosen.Distinct() : snippet.GetTypes();
        var methods = from type in types.SelectMany(Instantiations)
                      where !type.IsAbstract || type.IsSealed
                      from method in type.GetMethods(Benchmark.Members).OrderBy(method => method.MetadataToken)
                      where Has<BenchmarkAttribute>(method) || Has<CheckAttribute>(method)
                      select Describe(type, method);
        string jit = $"{RuntimeInformation.ProcessArchitecture} RyuJIT {Vectors()}";
        string toolchain = $"{RuntimeInformation.FrameworkDescription}, {jit}";
        var arguments = BenchmarkRunner.Arguments;
        File.WriteAllText(path, JsonSerializer.Serialize(new { toolchain, arguments, methods }));
    }

    static IEnumerable<Type> Instantiations(Type type) => type.ContainsGenericParameters
        ? type.GetCustomAttributes<GenericTypeArgumentsAttribute>().Select(each => type.MakeGenericType(each.Types))
        : [type];

    static object Describe(Type type, MethodInfo method)
    {
        var benchmark = new Benchmark(type, method);
        var mark = method.GetCustomAttribute<BenchmarkAttribute>();
        Attribute[] attributes =
            [.. type.Assembly.GetCustomAttributes(), .. type.GetCustomAttributes(), .. method.GetCustomAttributes()];
        var memory = attributes.OfType<MemoryDiagnoserAttribute>().FirstOrDefault();
        string problem = Problem(method, mark);
        object[] axes = [];
        try
        {
            axes = [.. benchmark.Axes.Select(axis =>
                new { names = axis.Names, rows = axis.Rows.ConvertAll(row => Array.ConvertAll(row, Show)) })];
        }
        catch (Exception error)
        {
            var cause = error.GetBaseException();
            problem = cause is UnusableException ? cause.Message
                : $"its parameters gave {cause.GetType().Name}: {cause.Message.TrimEnd('.')}";
        }
        return new
        {
            address = new[] { type.AssemblyQualifiedName, method.MetadataToken.ToString() },
            space = type.Namespace ?? "",
            owner = Name(type),
            name = method.Name,
            description = mark?.Description,
            timed = mark != null,
            baseline = mark?.Baseline ?? false,
            operations = mark?.OperationsPerInvoke ?? 1,
            axes,
            problem,
            uncompiled = method.GetCustomAttribute<UncompiledAttribute>()?.Number,
            cleans_up = benchmark.Hook(typeof(GlobalCleanupAttribute)) != null,
            categories = attributes.OfType<BenchmarkCategoryAttribute>().SelectMany(each => each.Categories),
            memory = memory != null,
            hidden = attributes.OfType<HideColumnsAttribute>().SelectMany(each => each.Names)
                .Concat(memory?.DisplayGenColumns == false ? ["Gen0"] : []),
            disassemble = attributes.OfType<DisassemblyDiagnoserAttribute>()
                .SelectMany(each => each.Filters.Append($"{method.DeclaringType.FullName.Split('[')[0]}:*")),
            steering = attributes.OfType<SteeringAttribute>().Select(each => new
            {
                name = (each.GetType().DeclaringType ?? each.GetType()).Name.Replace("Attribute", ""),
                runtime = (each as JobAttribute)?.Runtime.ToString(),
                strategy = (each as JobAttribute)?.Strategy.ToString(),
            }),
        };
    }

    static string Problem(MethodInfo method, BenchmarkAttribute mark)
    {
        if (method.DeclaringType.IsValueType) return "it must belong to a class, not a struct";
        if (method.ContainsGenericParameters) return "a generic method has no type arguments to run with";
        if (method.ReturnType == typeof(void) && Has<AsyncStateMachineAttribute>(method))
            return "an async void method cannot be awaited, so return a Task";
        if (mark?.OperationsPerInvoke < 1) return "OperationsPerInvoke must be at least 1";
        bool lazy = method.ReturnType.Name is "IEnumerable" or "IEnumerable`1" or "IOrderedEnumerable`1"
            or "IAsyncEnumerable`1" or "IQueryable" or "IQueryable`1" or "Lazy`1";
        return mark != null && lazy
            ? "its result is lazy and would never be computed, so use ToArray() or a Consumer" : null;
    }

    static bool Has<T>(MethodInfo method) => method.IsDefined(typeof(T), inherit: true);

    static string Name(Type type) => type.IsGenericType
        ? $"{type.Name.Split('`')[0]}<{string.Join(", ", type.GenericTypeArguments.Select(Name))}>"
        : type.Name;

    static string Show(object value) => value switch
    {
        null => "null",
        Type type => Name(type),
        Array array => $"{Name(array.GetType().GetElementType())}[{array.Length}]",
        ICollection items => $"{Name(items.GetType())}[{items.Count}]",
        _ => Outputs.Invariant(value) ?? "",
    };

    static string Vectors() =>
        Avx512F.IsSupported ? "AVX-512F" + (Avx512CD.IsSupported ? "+CD" : "") + (Avx512BW.IsSupported ? "+BW" : "")
            + (Avx512DQ.IsSupported ? "+DQ" : "") + (Avx512F.VL.IsSupported ? "+VL" : "")
            + (Avx512Vbmi.IsSupported ? "+VBMI" : "")
        : Avx2.IsSupported ? "AVX2" : Avx.IsSupported ? "AVX" : Sse42.IsSupported ? "SSE4.2" : Sse2.IsSupported ? "SSE2"
        : AdvSimd.IsSupported ? "AdvSIMD" : "without vector instructions";
}
