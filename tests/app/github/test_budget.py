from app.github import budget
from app.github.budget import WriteBudget


def test_progress_stops_before_results_do(monkeypatch):
    now = 10_000.0
    monkeypatch.setattr(budget, "time", type("Clock", (), {"time": lambda: now}))
    writes = WriteBudget(per_minute=4)

    def spend(count):
        for _ in range(count):
            writes.spend()
        return [max(0, writes.free_at(urgent=urgent) - now) for urgent in (True, False)]

    assert [spend(1), spend(1), spend(2)] == [[0, 0], [0, 60], [60, 60]]
    now += 100
    spend(16)
    now += 100
    assert spend(0) == [0, 3400]
