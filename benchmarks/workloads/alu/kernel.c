/* A chain of dependent multiplications. */
static unsigned long state = 1;

void prepare(void) {}

unsigned long advance(long steps) {
    unsigned long x = state;
    while (steps--) x = x * 6364136223846793005UL + (x >> 29) + 1;
    return state = x;
}
