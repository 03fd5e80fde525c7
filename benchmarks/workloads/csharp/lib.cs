public static class Lib
{
    // Not constants, so that the calibration's edits change the work and not the code.
    static int ROUNDS = 1000;
    static int EVERY_20TH = 1;
    static uint calls;

    // Each step waits for the last, so the time is in proportion to the count.
    public static ulong Mix(ulong state)
    {
        int steps = ++calls % 20 == 0 ? ROUNDS * EVERY_20TH : ROUNDS;
        for (int step = 0; step < steps; step++) state = state * state + 1;
        return state;
    }
}
