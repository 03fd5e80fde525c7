from padding import reflect_indexes

PARAMS = {"shape": [(size, pad) for size in range(1, 65) for pad in range(size)]}


def check_reflect(shape):
    return reflect_indexes(*shape)


def bench_reflect():
    return reflect_indexes(1000, 100)
