from lib import work


def bench_work():
    return work()
