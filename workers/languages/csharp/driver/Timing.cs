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
    // The runtime starts to count calls up to 200 ms after the last new method, and promotes one at 30 calls.
    const long CountingDelay = 230 * Ms, CallsToPromote = 40;
    const long Pause = 25 * Ms, LongestCalling = 2000 * Ms, LongestWait = 6000 * Ms;
    // Code that costs no more than the call would otherwise get a time of zero, and ratios that mean nothing.
    const int SmallestShare = 8;

    readonly Benchmark benchmark;
    readonly object instance;
    readonly Repeater work, before, after;
    double clockCost, callCost;

    public Timing(Benchmark benchmark, int index)
    {
        Open();
        this.benchmark = benchmark;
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
            if (timed) Measure(Word(request, 1), false, figures);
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

    // Calls in short bursts, sleeping in between, until the background JIT has had cause to act and has not.
    [MethodImpl(Untiered)]
    void WarmUp()
    {
        long* figures = stackalloc long[Figures];
        long began = Now(WallClock), quietSince = began, calling = 0, quietCalls = 0, quietPauses = 0;
        long compiled = -1, calls = 1, bytes = GC.GetAllocatedBytesForCurrentThread();
        int collections = GC.CollectionCount(0);
        while (quietPauses < 2 && (calling < LongestCalling || Now(WallClock) - quietSince < CountingDelay))
        {
            long start = Now(WallClock), cpu = Now(ThreadClock);
            long made = Measure(calls, false, figures), took = Now(WallClock) - start + 1;
            calling += figures[Sleeps] > 0 ? took - figures[Waited] : Now(ThreadClock) - cpu;
            // Until the collector has been round the young heap, each allocation also pays for fresh pages.
            bool fresh = GC.GetAllocatedBytesForCurrentThread() > bytes && GC.CollectionCount(0) < collections + 2;
            bytes = GC.GetAllocatedBytesForCurrentThread();
            calls = Math.Clamp(made * (fresh ? 8 : 1) * Ms / took, 1, calls * 30);
            if (start - quietSince > CountingDelay) quietCalls += made;
            // A slow benchmark needs no pause until it has made the calls that may promote it.
            if (made < CallsToPromote && quietCalls is > 0 and < CallsToPromote) continue;

            long others = Now(ProcessClock) - Now(ThreadClock);
            usleep((int)(Pause / 1000));
            bool compiling = Now(ProcessClock) - Now(ThreadClock) - others > Ms;
            // What this thread compiles is a new method's first tier, or code that the benchmark itself emits.
            long count = JitInfo.GetCompiledMethodCount() - JitInfo.GetCompiledMethodCount(currentThread: true);
            if (count != compiled || compiling)
            {
                if (compiled < 0) began = Now(WallClock);
                (compiled, quietSince, quietCalls, quietPauses) = (count, Now(WallClock), 0, 0);
                if (quietSince - began > LongestWait) return;
            }
            else if (quietCalls >= CallsToPromote) quietPauses++;
        }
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
