// Code that calls a method of any signature. It is emitted, since reflection cannot pass or return spans.
using System.Reflection;
using System.Reflection.Emit;

namespace Benchbot;

delegate object Caller(object instance, object[] arguments, nint target, long calls);

static class Calls
{
    public static readonly object Opaque = new(), Nothing = new();

    // The method is called through a pointer, so the JIT can neither inline it nor drop its result.
    public static Caller Loop(MethodInfo method, object[] arguments) => Emit(method, arguments, (il, call) =>
    {
        Label body = il.DefineLabel(), test = il.DefineLabel();
        il.Emit(OpCodes.Br, test);
        il.MarkLabel(body);
        if (call() != typeof(void)) il.Emit(OpCodes.Pop);
        il.MarkLabel(test);
        il.Emit(OpCodes.Ldarg_3);
        il.Emit(OpCodes.Dup);
        il.Emit(OpCodes.Ldc_I8, 1L);
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Starg_S, (byte)3);
        il.Emit(OpCodes.Brtrue, body);
        il.Emit(OpCodes.Ldnull);
    });

    // Calls once and returns the result as an object.
    public static Caller Once(MethodInfo method, object[] arguments) => Emit(method, arguments, (il, call) =>
    {
        Type result = call();
        if (result.IsByRef) il.Emit(OpCodes.Ldobj, result = result.GetElementType());
        if (result.IsByRefLike && result.Namespace == "System" && result.GetMethod("ToArray") is { } copy)
        {
            var span = il.DeclareLocal(result);
            il.Emit(OpCodes.Stloc, span);
            il.Emit(OpCodes.Ldloca, span);
            il.Emit(OpCodes.Call, copy);
        }
        else if (result == typeof(void)) il.Emit(OpCodes.Ldsfld, typeof(Calls).GetField(nameof(Nothing)));
        else if (result.IsByRefLike || result.IsPointer || result.IsFunctionPointer)
        {
            il.Emit(OpCodes.Pop);
            il.Emit(OpCodes.Ldsfld, typeof(Calls).GetField(nameof(Opaque)));
        }
        else il.Emit(OpCodes.Box, result);
    });

    public static MethodInfo Conversion(Type from, Type to) => Array.Find(
        [.. to.GetMethods(), .. from.GetMethods()],
        method => method.Name == "op_Implicit" && method.ReturnType == to
            && method.GetParameters()[0].ParameterType.IsAssignableFrom(from));

    static Caller Emit(MethodInfo method, object[] arguments, Action<ILGenerator, Func<Type>> write)
    {
        Type[] signature = [typeof(object), typeof(object[]), typeof(nint), typeof(long)];
        var emitted = new DynamicMethod("benchbot_loop", typeof(object), signature, typeof(Calls), true);
        var il = emitted.GetILGenerator();
        var kinds = Array.ConvertAll(method.GetParameters(), parameter => parameter.ParameterType);
        var locals = new LocalBuilder[kinds.Length];
        for (int at = 0; at < kinds.Length; at++) locals[at] = Unpack(il, at, arguments[at], kinds[at]);
        write(il, () =>
        {
            if (!method.IsStatic) il.Emit(OpCodes.Ldarg_0);
            for (int at = 0; at < kinds.Length; at++)
                il.Emit(kinds[at].IsByRef ? OpCodes.Ldloca : OpCodes.Ldloc, locals[at]);
            il.Emit(OpCodes.Ldarg_2);
            var returned = method.ReturnType.IsFunctionPointer ? typeof(void*) : method.ReturnType;
            il.EmitCalli(OpCodes.Calli, method.CallingConvention, returned, kinds, null);
            if (Waiter(returned) is not { } waiter) return returned;
            il.Emit(OpCodes.Call, waiter);
            return waiter.ReturnType;
        });
        il.Emit(OpCodes.Ret);
        return emitted.CreateDelegate<Caller>();
    }

    static LocalBuilder Unpack(ILGenerator il, int at, object value, Type kind)
    {
        var local = il.DeclareLocal(kind = kind.IsByRef ? kind.GetElementType() : kind);
        if (value == null) return local;
        il.Emit(OpCodes.Ldarg_1);
        il.Emit(OpCodes.Ldc_I4, at);
        il.Emit(OpCodes.Ldelem_Ref);
        il.Emit(OpCodes.Unbox_Any, kind.IsByRefLike ? value.GetType() : kind);
        if (kind.IsByRefLike)
            il.Emit(OpCodes.Call, Conversion(value.GetType(), kind)
                ?? throw new InvalidCastException($"{value.GetType()} cannot be passed as {kind}."));
        il.Emit(OpCodes.Stloc, local);
        return local;
    }

    static MethodInfo Waiter(Type returned)
    {
        if (returned == typeof(Task) || returned == typeof(ValueTask))
            return typeof(Calls).GetMethod(nameof(Wait), [returned]);
        var open = returned.IsGenericType ? returned.GetGenericTypeDefinition() : null;
        string name = open == typeof(Task<>) ? nameof(TaskResult)
            : open == typeof(ValueTask<>) ? nameof(ValueTaskResult) : null;
        return name == null ? null : typeof(Calls).GetMethod(name).MakeGenericMethod(returned.GenericTypeArguments);
    }

    public static void Wait(Task task) => task.GetAwaiter().GetResult();

    public static void Wait(ValueTask task)
    {
        if (task.IsCompleted) task.GetAwaiter().GetResult();
        else Wait(task.AsTask());
    }

    public static T TaskResult<T>(Task<T> task) => task.GetAwaiter().GetResult();

    public static T ValueTaskResult<T>(ValueTask<T> task) => task.IsCompleted ? task.Result : TaskResult(task.AsTask());
}
