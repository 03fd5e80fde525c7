// Writes what a method returns for each case.
using System.Collections;
using System.Globalization;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Security.Cryptography;
using System.Text;
using BenchmarkDotNet.Attributes;

namespace Benchbot;

static class Outputs
{
    // Longer results are cut short and end with a digest of the whole.
    const int LongestText = 1 << 20, Shown = 200, Deepest = 100;

    sealed class UncomparableException : Exception;

    public static void Write(Benchmark benchmark, int first, int stop)
    {
        Dictionary<string, Caller> callers = [];
        nint target = benchmark.Method.MethodHandle.GetFunctionPointer();
        // A check's arguments share one set-up, since there may be very many.
        int sharing = benchmark.Method.IsDefined(typeof(CheckAttribute), true) ? benchmark.ArgumentRows : 1;
        object instance = null;
        for (int index = first; index < stop; index++)
        {
            string line;
            try
            {
                if (instance == null || index % sharing == 0)
                {
                    instance = null;
                    instance = benchmark.SetUp(index);
                }
                object[] arguments = benchmark.Arguments(index);
                string kinds = string.Join(",", arguments.Select(argument => argument?.GetType().FullName));
                if (!callers.TryGetValue(kinds, out var call))
                    call = callers[kinds] = Calls.Once(benchmark.Method, arguments);
                benchmark.Run(typeof(IterationSetupAttribute), instance);
                line = Describe(call(instance, arguments, target, 1));
                benchmark.Run(typeof(IterationCleanupAttribute), instance);
                if ((index + 1) % sharing == 0) benchmark.Run(typeof(GlobalCleanupAttribute), instance);
            }
            catch (Exception error)
            {
                line = $"!{error.GetType().Name}: {Quote(error.Message)}";
            }
            Send(Encoding.UTF8.GetBytes(line + "\n"));
        }
    }

    // Unbuffered, to keep the lines so far when a later case crashes the process.
    static unsafe void Send(byte[] line)
    {
        fixed (byte* start = line) Native.write(Native.Channel, start, line.Length);
    }

    static string Describe(object result)
    {
        try
        {
            string text = result == Calls.Nothing ? "None" : Spell(result, 0);
            if (text.Length <= LongestText) return "=" + text;
            return $"={text[..Shown]}… #{Convert.ToHexString(SHA256.HashData(Encoding.UTF8.GetBytes(text)))[..32]}";
        }
        catch (UncomparableException)
        {
            return "?";
        }
    }

    static string Spell(object value, int depth)
    {
        if (value == null) return "null";
        if (depth > Deepest) throw new UncomparableException();
        var type = value.GetType();
        string home = type.Namespace ?? "";
        IEnumerable<string> Each(IEnumerable items) => items.Cast<object>().Select(item => Spell(item, depth + 1));
        string Part(string name) => Spell(type.GetProperty(name).GetValue(value), depth + 1);
        return value switch
        {
            string or char or StringBuilder => Quote(value.ToString()),
            bool flag => flag ? "true" : "false",
            double number => double.IsNaN(number) ? $"nan(#{BitConverter.DoubleToInt64Bits(number):x})" : Real(number),
            float number => float.IsNaN(number) ? $"nan(#{BitConverter.SingleToInt32Bits(number):x})" : Real(number),
            Half number => Spell((float)number, depth),
            Complex number => $"({Spell(number.Real, depth)}, {Spell(number.Imaginary, depth)})",
            DateTime or DateTimeOffset or DateOnly or TimeOnly => Quote(Invariant(value, "O")),
            Enum or decimal or BigInteger or Int128 or UInt128 or Guid or TimeSpan => Invariant(value),
            _ when type.IsPrimitive => Invariant(value),
            _ when type.IsValueType && home is "System.Numerics" or "System.Runtime.Intrinsics" => value.ToString(),
            ITuple tuple => $"({string.Join(", ", Each(Enumerable.Range(0, tuple.Length).Select(at => tuple[at])))})",
            _ when type.Name is "KeyValuePair`2" or "DictionaryEntry" => $"{Part("Key")}: {Part("Value")}",
            _ when home == "System" && type.Name is "Memory`1" or "ReadOnlyMemory`1" =>
                Spell(type.GetMethod("ToArray").Invoke(value, null), depth),
            // Hashes, and so the order of these, differ from one process to the next.
            IEnumerable items when home.StartsWith("System.Collections") && Unordered(type) =>
                $"{{{string.Join(", ", Each(items).Order(StringComparer.Ordinal))}}}",
            Array { Rank: > 1 } grid =>
                $"{string.Join("x", Enumerable.Range(0, grid.Rank).Select(grid.GetLength))} "
                + $"[{string.Join(", ", Each(grid))}]",
            IEnumerable items when type.IsArray || home.StartsWith("System.Collections") || Lazy(type)
                || type.Name == "ArraySegment`1" => $"[{string.Join(", ", Each(items))}]",
            _ => throw new UncomparableException(),
        };
    }

    static bool Unordered(Type type) =>
        type.Name == "Hashtable" || type.GetInterfaces().Any(each => each.Name is "IDictionary`2" or "ISet`1");

    // LINQ queries, iterators and collection expressions.
    static bool Lazy(Type type) =>
        type.Namespace == "System.Linq" || type.IsDefined(typeof(CompilerGeneratedAttribute), false);

    public static string Invariant(object value, string format = null) =>
        value is IFormattable known ? known.ToString(format, CultureInfo.InvariantCulture) : value.ToString();

    // With a point, so that a tolerance knows it for a float.
    static string Real(object number) =>
        Invariant(number) is var text && char.IsDigit(text[^1]) && text.AsSpan().IndexOfAny('.', 'E') < 0
            ? text + ".0" : text;

    static string Quote(string text)
    {
        var quoted = new StringBuilder("\"");
        foreach (char each in text)
        {
            if (each is '"' or '\\') quoted.Append('\\').Append(each);
            else if (char.IsControl(each) || char.IsSurrogate(each)) quoted.Append($"\\u{(int)each:x4}");
            else quoted.Append(each);
        }
        return quoted.Append('"').ToString();
    }
}
