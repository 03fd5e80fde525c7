from padding import reflect_indexes

PARAMS = {"size": range(4, 65), "pad": range(65)}


def check_reflect(size, pad):
    return reflect_indexes(size, pad)


def bench_reflect():
    return reflect_indexes(1000, 100)
