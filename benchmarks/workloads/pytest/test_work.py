from lib import work


def test_work(benchmark):
    assert benchmark(work)
