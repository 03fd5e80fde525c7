/* Shared by the native workloads, which give prepare() and advance(). The calibration edits the constants. */
unsigned long advance(long steps);

volatile long ROUNDS = 1000;
volatile long EVERY_20TH = 1;

unsigned long work(void) {
    static unsigned calls;
    return advance(++calls % 20 ? ROUNDS : ROUNDS * EVERY_20TH);
}
