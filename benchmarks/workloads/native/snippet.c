void prepare(void);
unsigned long work(void);

void setup(void) { prepare(); }
unsigned long bench_work(void) { return work(); }
