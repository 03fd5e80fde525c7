public static class Lib
{
    const int ROUNDS = 1000;

    // Each step waits for the last, so the time is in proportion to the count.
    public static ulong Mix(ulong state)
    {
        for (int step = 0; step < ROUNDS; step++) state = state * state + 1;
        return state;
    }
}
