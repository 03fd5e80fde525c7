// One method's cases, and the set-up and clean-up around it.
using System.Collections;
using System.Globalization;
using System.Reflection;
using BenchmarkDotNet.Attributes;

namespace Benchbot;

// A [Params] member, or all of a method's arguments, which vary together. A row has a value for each name.
record Axis(MemberInfo Member, string[] Names, List<object[]> Rows);

class UnusableException(string problem) : Exception(problem);

class Benchmark(Type type, MethodInfo method)
{
    public const BindingFlags Members = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance
        | BindingFlags.Static | BindingFlags.FlattenHierarchy;

    List<Axis> axes;
    readonly Dictionary<Type, MethodInfo> hooks = [];

    public MethodInfo Method => method;

    // The arguments come last, and the last axis changes fastest.
    public List<Axis> Axes => axes ??= FindAxes();

    public int ArgumentRows => Axes[^1].Rows.Count;

    public object[] Arguments(int index) => Axes[^1].Rows[index % ArgumentRows];

    public object SetUp(int index)
    {
        object instance = Create();
        index /= ArgumentRows;
        for (int at = Axes.Count - 2; at >= 0; index /= Axes[at--].Rows.Count)
        {
            object value = Axes[at].Rows[index % Axes[at].Rows.Count][0];
            if (Axes[at].Member is FieldInfo field) field.SetValue(instance, value);
            else ((PropertyInfo)Axes[at].Member).SetValue(instance, value);
        }
        Run(typeof(GlobalSetupAttribute), instance);
        return instance;
    }

    public void Run(Type attribute, object instance)
    {
        object result = Hook(attribute)?.Invoke(instance, BindingFlags.DoNotWrapExceptions, null, null, null);
        (result is ValueTask pending ? pending.AsTask() : result as Task)?.GetAwaiter().GetResult();
    }

    // One that names this method as its target wins over one that names none.
    public MethodInfo Hook(Type attribute)
    {
        if (hooks.TryGetValue(attribute, out var found)) return found;
        foreach (var candidate in type.GetMethods(Members))
        {
            if (candidate.GetCustomAttribute(attribute) is not TargetedAttribute hook) continue;
            if (Array.Exists(hook.Targets, target => target.Trim() == method.Name)) found = candidate;
            else if (hook.Targets.Length == 0) found ??= candidate;
        }
        return hooks[attribute] = found;
    }

    object Create() => type.IsAbstract ? null : Activator.CreateInstance(type, nonPublic: true);

    List<Axis> FindAxes()
    {
        List<Axis> found = [];
        foreach (var member in type.GetMembers(Members))
        {
            var kind = (member as FieldInfo)?.FieldType ?? (member as PropertyInfo)?.PropertyType;
            if (kind != null && ValuesOf(member, kind) is { } values)
                found.Add(NewAxis(member, [member.Name], [kind], values));
        }
        var parameters = method.GetParameters();
        List<object> rows = parameters.Length == 0 ? [Array.Empty<object>()] : [];
        foreach (var arguments in method.GetCustomAttributes<ArgumentsAttribute>())
            rows.Add(parameters.Length == 1 && arguments.Values.Length != 1 && parameters[0].ParameterType.IsArray
                ? arguments.Values : new Row(arguments.Values));
        if (method.GetCustomAttribute<ArgumentsSourceAttribute>() is { } source)
            foreach (object row in Read(source)) rows.Add(row);
        var kinds = Array.ConvertAll(parameters, parameter => parameter.ParameterType);
        found.Add(NewAxis(method, Array.ConvertAll(parameters, parameter => parameter.Name), kinds, rows));
        return found;
    }

    sealed record Row(object[] Values);

    static Axis NewAxis(MemberInfo member, string[] names, Type[] kinds, IEnumerable values)
    {
        List<object[]> rows = [];
        foreach (object value in values)
        {
            bool several = value?.GetType() == typeof(object[])
                && (kinds.Length != 1 || (!kinds[0].IsInstanceOfType(value) && ((object[])value).Length == 1));
            object[] row = value is Row given ? given.Values : several ? (object[])value : [value];
            if (row.Length != kinds.Length)
                throw new UnusableException($"it takes {kinds.Length} arguments, but is given {row.Length}");
            var fitted = new object[row.Length];
            for (int at = 0; at < row.Length; at++) fitted[at] = Fit(row[at], kinds[at]);
            rows.Add(fitted);
        }
        return rows.Count > 0 ? new(member, names, rows)
            : throw new UnusableException($"{string.Join(", ", names)} has no values");
    }

    // What the compiler would do for a literal, such as 1 given for a double.
    static object Fit(object value, Type kind)
    {
        kind = kind.IsByRef ? kind.GetElementType() : Nullable.GetUnderlyingType(kind) ?? kind;
        if (value == null || kind.IsInstanceOfType(value)) return value;
        if (kind.IsByRefLike) return value;
        if (kind.IsEnum) return Enum.ToObject(kind, value);
        if (kind == typeof(nint)) return (nint)Convert.ToInt64(value);
        if (kind == typeof(nuint)) return (nuint)Convert.ToUInt64(value);
        if (Calls.Conversion(value.GetType(), kind) is { } conversion) return conversion.Invoke(null, [value]);
        return Convert.ChangeType(value, kind, CultureInfo.InvariantCulture);
    }

    IEnumerable ValuesOf(MemberInfo member, Type kind)
    {
        if (member.GetCustomAttribute<ParamsAttribute>() is { } listed) return listed.Values;
        if (member.GetCustomAttribute<ParamsSourceAttribute>() is { } source) return Read(source);
        return member.IsDefined(typeof(ParamsAllValuesAttribute)) ? AllValues(kind) : null;
    }

    static object[] AllValues(Type kind) =>
        Nullable.GetUnderlyingType(kind) is { } inner ? [null, .. AllValues(inner)]
        : kind == typeof(bool) ? [false, true]
        : kind.IsEnum ? [.. Enum.GetValues(kind)]
        : throw new UnusableException($"[ParamsAllValues] needs a bool or an enum, not {kind.Name}");

    IEnumerable Read(ParamsSourceAttribute source)
    {
        var owner = source.Type ?? type;
        var getter = owner.GetProperty(source.Name, Members)?.GetMethod
            ?? owner.GetMethod(source.Name, Members, Type.EmptyTypes)
            ?? throw new UnusableException($"{owner.Name} has no property or method {source.Name}");
        return (IEnumerable)getter.Invoke(getter.IsStatic ? null : Activator.CreateInstance(owner, true), null);
    }
}
