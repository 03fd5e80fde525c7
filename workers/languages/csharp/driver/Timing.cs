// Times one case on request, once the JIT has finished with it.
using System.Reflection;
using System.Runtime;
using System.Runtime.CompilerServices;
using BenchmarkDotNet.Attributes;
using static Benchbot.Native;

namespace Benchbot;

sealed class Repeater(MethodInfo method, object instance, object[] arguments)
{
    readonly Caller loop = Calls.Loop(method, arguments);
    readonly nint target = method.MethodHandle.GetFunctionPointer();

    public static Repeater Of(MethodInfo hook, object instance) => hook == null ? null : new(hook, instance, []);

    // Returns nanoseconds.
    [MethodImpl(Untiered | MethodImplOptions.NoInlining)]
    public long Run(long calls)
    {
        long start = Now(WallClock);
        loop(instance, arguments, target, calls);
        return Now(WallClock) - start;
    }
}

sealed unsafe class Timing
{
    const int Wall = 0, Cpu = 1, OwnCpu = 2, Waited = 3, Sleeps = 4, Bytes = 5, Collections = 6, Figures = 7;
    const int CleanupFailed = 3;
    const long Ms = 1_000_000;
    // The runtime promotes a method after 30 calls. A callee that only some calls reach takes more.
    const long CallsToPromote = 35, QuietTime = 6 * Ms, Burst = Ms / 4;
    // Promoting a method this slow would take seconds in every process. Its loops and callees get there sooner.
    const long LongCall = 20 * Ms;
    const long LongestCalling = 3000 * Ms, LongestHeapFill = 150 * Ms;
    const int PauseMicroseconds = 15_000, MostPauses = 700;
    // Code that costs no more than the call would otherwise get a time of zero, and ratios that mean nothing.
    const int SmallestShare = 8;

    readonly Benchmark benchmark;
    readonly object padding, instance;
    readonly Repeater work, before, after;
    double clockCost, callCost;

    public Timing(Benchmark benchmark, int index, int shift)
    {
        Open();
        this.benchmark = benchmark;
        // Moves the snippet's objects, so that their alignment varies by round instead of favouring an arm.
        padding = new byte[shift];
        instance = benchmark.SetUp(index);
        work = new(benchmark.Method, instance, benchmark.Arguments(index));
        before = Repeater.Of(benchmark.Hook(typeof(IterationSetupAttribute)), instance);
        after = Repeater.Of(benchmark.Hook(typeof(IterationCleanupAttribute)), instance);
    }

    [MethodImpl(Untiered)]
    public void Serve()
    {
        MeasureOverhead();
        WarmUp();
        fixed (byte* ready = "ready\n"u8) write(Channel, ready, 6);
        byte* request = stackalloc byte[100];
        long* figures = stackalloc long[Figures];
        for (nint length; (length = read(Channel, request, 99)) > 0;)
        {
            request[length] = 0;
            bool timed = request[0] == 'r';
            // Set-up before each call would undo whatever untimed calls had warmed.
            if (timed && before == null) Measure(Word(request, 1), false, figures);
            Measure(Word(request, timed ? 2 : 1), !timed, figures);
            Send(timed ? figures : figures + Bytes, timed ? Bytes : Figures - Bytes);
        }
        try
        {
            benchmark.Run(typeof(GlobalCleanupAttribute), instance);
        }
        catch (Exception error)
        {
            Entry.Fail(error, CleanupFailed);
        }
    }

    [MethodImpl(Untiered | MethodImplOptions.NoInlining)]
    void Idle() { }

    // Interruptions only add time, so the shortest try is the truest.
    [MethodImpl(Untiered)]
    void MeasureOverhead()
    {
        const int IdleCalls = 4000;
        var idle = new Repeater(typeof(Timing).GetMethod(nameof(Idle), Benchmark.Members), this, []);
        clockCost = callCost = double.MaxValue;
        for (int attempt = 0; attempt < 100; attempt++)
        {
            clockCost = Math.Min(clockCost, idle.Run(0));
            callCost = Math.Min(callCost, idle.Run(IdleCalls));
        }
        callCost = (callCost - clockCost) / IdleCalls;
    }

    // Calls until that has been enough to promote a method, and the runtime has had nothing to promote.
    // While the runtime waits on its timer or compiles, short bursts keep its profile fed.
    [MethodImpl(Untiered)]
    void WarmUp()
    {
        long* figures = stackalloc long[Figures];
        long calls = 1, compiled = 0, calling = 0, quietCalls = 0, quietTime = 0;
        int collections = GC.CollectionCount(0);
        for (int pauses = 0; pauses < MostPauses;)
        {
            long bytes = GC.GetAllocatedBytesForCurrentThread(), start = Unhindered();
            long made = calling < LongestCalling ? Measure(calls, false, figures) : 0;
            long took = Math.Max(1, Unhindered() - start);
            calling += took;
            calls = Math.Clamp(made * Burst / took, 1, calls * 30);
            // Until the collector has been round the young heap, each allocation also pays for fresh pages.
            bool freshHeap = GC.GetAllocatedBytesForCurrentThread() > bytes
                && GC.CollectionCount(0) < collections + 2 && quietTime < LongestHeapFill;
            // This thread's own compilations are first tiers, or code that the benchmark emits on every call.
            long promoted = JitInfo.GetCompiledMethodCount() - JitInfo.GetCompiledMethodCount(currentThread: true);
            if (promoted != compiled || Tiering())
            {
                (compiled, quietCalls, quietTime) = (promoted, 0, 0);
                // A slow benchmark saves its calls for when they count.
                do usleep(PauseMicroseconds); while (++pauses < MostPauses && took > 4 * Burst && Tiering());
            }
            else
            {
                (quietCalls, quietTime) = (quietCalls + made, quietTime + took);
                bool enough = quietCalls >= (quietTime > quietCalls * LongCall ? 1 : CallsToPromote);
                if (made == 0 || (enough && quietTime >= QuietTime && !freshHeap)) return;
            }
        }
    }

    // A clock that stands still while this thread waits for a core.
    [MethodImpl(Untiered)]
    static long Unhindered()
    {
        Scheduling(out _, out long waited, out _);
        return Now(WallClock) - waited;
    }

    // Fills in the figures for this many calls, and returns how many it really made.
    [MethodImpl(Untiered | MethodImplOptions.NoInlining)]
    long Measure(long calls, bool allocation, long* figures)
    {
        for (int at = 0; at < Figures; at++) figures[at] = 0;
        if (before == null && after == null)
        {
            Add(calls, allocation, figures);
            return calls;
        }
        // Set-up may cost far more than the call. The calls that fit in the time asked for then stand for all.
        long made = 0, start = Now(WallClock);
        while (made < calls && (made == 0 || Now(WallClock) - start < 2.0 * calls * figures[Wall] / made))
        {
            before?.Run(1);
            Add(1, allocation, figures);
            after?.Run(1);
            made++;
        }
        for (int at = 0; at < Figures && made > 0; at++) figures[at] = (long)((double)figures[at] * calls / made);
        return made;
    }

    [MethodImpl(Untiered | MethodImplOptions.NoInlining)]
    void Add(long calls, bool allocation, long* figures)
    {
        long bytes = allocation ? GC.GetTotalAllocatedBytes(precise: true) : 0, collections = GC.CollectionCount(0);
        Scheduling(out long cpu, out long waited, out long sleeps);
        long own = Now(ThreadClock), wall = work.Run(calls);
        own = Now(ThreadClock) - own;
        Scheduling(out long cpuAfter, out long waitedAfter, out long sleepsAfter);
        figures[Collections] += GC.CollectionCount(0) - collections;
        if (allocation) figures[Bytes] += GC.GetTotalAllocatedBytes(precise: true) - bytes;

        long overhead = (long)(clockCost + callCost * calls), ownNet = Math.Max(own - overhead, own / SmallestShare);
        figures[Wall] += Math.Max(wall - overhead, wall / SmallestShare);
        figures[OwnCpu] += ownNet;
        // Around a single short call, reading the clocks would pass for work on other threads.
        long others = cpuAfter - cpu - own;
        figures[Cpu] += ownNet + (others > Ms / 50 ? others : 0);
        figures[Waited] += waitedAfter - waited;
        figures[Sleeps] += sleepsAfter - sleeps;
    }
}
