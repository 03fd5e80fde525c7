/* Follows one random cycle through 4 MB of cache lines. */
#include <stdlib.h>

enum { LINES = 65536 };
static struct line { unsigned next; char rest[60]; } *lines;
static unsigned cursor;

void prepare(void) {
    lines = malloc(LINES * sizeof *lines);
    unsigned long random = 1;
    for (unsigned at = 0; at < LINES; at++) lines[at].next = at;
    for (unsigned at = LINES - 1; at > 0; at--) {
        random = random * 6364136223846793005UL + 1442695040888963407UL;
        unsigned other = (random >> 33) % at, held = lines[at].next;
        lines[at].next = lines[other].next;
        lines[other].next = held;
    }
}

unsigned long advance(long steps) {
    unsigned at = cursor;
    while (steps--) at = lines[at].next;
    return cursor = at;
}
