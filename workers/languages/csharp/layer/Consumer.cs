// Ways for a benchmark to keep a value alive without returning it.
using System.Collections;
using System.Runtime.CompilerServices;

namespace BenchmarkDotNet.Engines;

public class Consumer
{
    long bits;
    volatile object reference;

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Consume<T>(in T value)
    {
        // The JIT keeps one branch for each T, so a number costs one store.
        T copy = value;
        if (!typeof(T).IsValueType)
        {
            reference = copy;
            reference = null;
        }
        else if (RuntimeHelpers.IsReferenceOrContainsReferences<T>())
            DeadCodeEliminationHelper.KeepAliveWithoutBoxing(copy);
        else if (Unsafe.SizeOf<T>() == 1) Volatile.Write(ref bits, Unsafe.As<T, byte>(ref copy));
        else if (Unsafe.SizeOf<T>() == 2) Volatile.Write(ref bits, Unsafe.As<T, short>(ref copy));
        else if (Unsafe.SizeOf<T>() == 4) Volatile.Write(ref bits, Unsafe.As<T, int>(ref copy));
        else if (Unsafe.SizeOf<T>() == 8) Volatile.Write(ref bits, Unsafe.As<T, long>(ref copy));
        else DeadCodeEliminationHelper.KeepAliveWithoutBoxing(copy);
    }

    public unsafe void Consume(void* pointer) => Volatile.Write(ref bits, (long)pointer);
}

public static class ConsumerExtensions
{
    public static void Consume<T>(this IEnumerable<T> items, Consumer consumer)
    {
        foreach (T item in items) consumer.Consume(item);
    }

    public static void Consume(this IEnumerable items, Consumer consumer)
    {
        foreach (object item in items) consumer.Consume(item);
    }
}

public static class DeadCodeEliminationHelper
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void KeepAliveWithoutBoxing<T>(T value) { }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void KeepAliveWithoutBoxing<T>(ref T value) { }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void KeepAliveWithoutBoxingReadonly<T>(in T value) { }
}
