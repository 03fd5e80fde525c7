// The driver's three modes. Its protocol is described in workers/languages/program.py.
using System.Reflection;

namespace Benchbot;

// Put on what stands in for a method that does not compile on this arm.
public class UncompiledAttribute(int number) : Attribute
{
    public int Number { get; } = number;
}

static class Entry
{
    static void Main(string[] args)
    {
        try
        {
            if (args[0] == "list") Listing.Write(args[1]);
            else
            {
                var type = Type.GetType(args[1], throwOnError: true);
                var benchmark = new Benchmark(type, Find(type, Number(args[2])));
                if (args[0] == "time") new Timing(benchmark, Number(args[3]), Number(args[4])).Serve();
                else Outputs.Write(benchmark, Number(args[3]), Number(args[4]));
            }
        }
        catch (Exception error)
        {
            Fail(error, 1);
        }
        // Threads that the snippet left running would keep the process alive.
        Environment.Exit(0);
    }

    public static void Fail(Exception error, int status)
    {
        while (error is TargetInvocationException or TypeInitializationException) error = error.InnerException;
        Console.Error.WriteLine($"error: {error}");
        Environment.Exit(status);
    }

    static int Number(string text) => Convert.ToInt32(text, 10);

    static MethodInfo Find(Type type, int token) =>
        Array.Find(type.GetMethods(Benchmark.Members), method => method.MetadataToken == token);
}
