// Clocks and the channel, straight from libc. Library code here would tier up while a benchmark is timed.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Benchbot;

static unsafe class Native
{
    // Compiled once, fully optimised, and so never again in the background.
    public const MethodImplOptions Untiered = MethodImplOptions.AggressiveOptimization;
    public const int Channel = 3, WallClock = 1, ProcessClock = 2, ThreadClock = 3;
    const int Children = -1, ThisThread = 1, UsageFields = 18, VoluntarySwitches = 16, SetFlags = 2, CloseOnExec = 1;

    static int schedstat;
    static nint threads;

    [DllImport("libc")] public static extern nint read(int descriptor, byte* buffer, nint count);
    [DllImport("libc")] public static extern nint write(int descriptor, byte* buffer, nint count);
    [DllImport("libc")] public static extern int usleep(int microseconds);
    [DllImport("libc")] static extern nint pread(int descriptor, byte* buffer, nint count, long offset);
    [DllImport("libc")] static extern long strtol(byte* text, byte** end, int radix);
    [DllImport("libc")] static extern int open(byte* path, int flags);
    [DllImport("libc")] static extern int fcntl(int descriptor, int command, int flags);
    [DllImport("libc")] static extern int getrusage(int who, long* usage);
    [DllImport("libc")] static extern int clock_gettime(int clock, long* time);
    [DllImport("libc")] static extern nint opendir(byte* path);
    [DllImport("libc")] static extern byte* readdir(nint folder);
    [DllImport("libc")] static extern void rewinddir(nint folder);
    [DllImport("libc")] static extern int dirfd(nint folder);
    [DllImport("libc")] static extern int openat(int folder, byte* path, int flags);
    [DllImport("libc")] static extern int close(int descriptor);
    [DllImport("libc")] static extern int memcmp(byte* left, byte* right, nint count);

    public static void Open()
    {
        fcntl(Channel, SetFlags, CloseOnExec);
        fixed (byte* path = "/proc/thread-self/schedstat"u8) schedstat = open(path, 0);
        fixed (byte* path = "/proc/self/task"u8) threads = opendir(path);
    }

    // The runtime's tiering thread lives just while it has a timer running or methods to compile,
    // given DOTNET_TC_BackgroundWorkerTimeoutMs=0.
    [MethodImpl(Untiered)]
    public static bool Tiering()
    {
        const int NameOffset = 19, NameLength = 11;
        byte* name = stackalloc byte[NameLength];
        bool found = false;
        rewinddir(threads);
        fixed (byte* comm = "comm"u8, wanted = ".NET Tiered"u8)
            for (byte* entry; !found && (entry = readdir(threads)) != null;)
            {
                int thread = openat(dirfd(threads), entry + NameOffset, 0), file = openat(thread, comm, 0);
                found = read(file, name, NameLength) == NameLength && memcmp(name, wanted, NameLength) == 0;
                close(file);
                close(thread);
            }
        return found;
    }

    [MethodImpl(Untiered)]
    public static long Now(int clock)
    {
        long* time = stackalloc long[2];
        clock_gettime(clock, time);
        return time[0] * 1_000_000_000 + time[1];
    }

    // CPU time of the process and its ended children, time waited for a core, and sleeps.
    [MethodImpl(Untiered)]
    public static void Scheduling(out long cpu, out long waited, out long sleeps)
    {
        long* usage = stackalloc long[UsageFields];
        byte* text = stackalloc byte[100];
        pread(schedstat, text, 99, 0);
        waited = Word(text, 1);
        getrusage(ThisThread, usage);
        sleeps = usage[VoluntarySwitches];
        getrusage(Children, usage);
        cpu = (usage[0] + usage[2]) * 1_000_000_000 + (usage[1] + usage[3]) * 1000 + Now(ProcessClock);
    }

    // The number that follows this many spaces.
    [MethodImpl(Untiered)]
    public static long Word(byte* text, int spaces)
    {
        for (; spaces > 0 && *text != 0; text++) spaces -= *text == ' ' ? 1 : 0;
        return strtol(text, null, 10);
    }

    [MethodImpl(Untiered)]
    public static void Send(long* numbers, int count)
    {
        const int Room = 128;
        byte* line = stackalloc byte[Room];
        byte* start = line + Room;
        for (int at = count - 1; at >= 0; at--)
        {
            *--start = (byte)(at == count - 1 ? '\n' : ' ');
            long rest = numbers[at] < 0 ? 0 : numbers[at];
            do *--start = (byte)('0' + rest % 10); while ((rest /= 10) > 0);
        }
        write(Channel, start, (nint)(line + Room - start));
    }
}
