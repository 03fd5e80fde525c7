/* Walks a ring of nodes through their function pointers, so the time depends on where the functions lie. */
typedef unsigned long (*visitor)(unsigned long);

#define VISITOR(n) \
    unsigned long visit_##n(unsigned long x) { return n % 3 ? x * (2 * n + 1) + n : (x >> n % 7) ^ (x + n); }
#define EIGHT(each, n) each(n##0) each(n##1) each(n##2) each(n##3) each(n##4) each(n##5) each(n##6) each(n##7)
#define ALL(each) EIGHT(each, 1) EIGHT(each, 2) EIGHT(each, 3)
#define ENTRY(n) visit_##n,

ALL(VISITOR)

enum { NODES = 20 };
static const visitor visitors[] = {ALL(ENTRY)};
static struct node { visitor visit; struct node *next; } nodes[NODES];

void prepare(void) {
    for (int at = 0; at < NODES; at++) nodes[at] = (struct node){visitors[at * 7 % 24], &nodes[(at + 1) % NODES]};
}

unsigned long advance(long steps) {
    unsigned long sum = 0;
    /* Ten visits a step keep the mispredicted end of the loop from diluting a planted change. */
    steps *= 10;
    for (struct node *node = nodes; steps--; node = node->next) sum += node->visit(steps);
    return sum;
}
