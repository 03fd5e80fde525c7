"""The calibration's trials as Markdown tables."""

from statistics import fmean

from benchmarks.calibration.workloads import DO_NOTHING, PLANTED

COLUMNS = (
    "False alarms",
    "`same` when quiet",
    "+2% found",
    "Covered",
    "1 in 20 found",
    "Seconds, quiet",
    "Seconds, hog",
)


def render(trials):
    groups = {}
    for trial in trials:
        groups.setdefault((trial["tool"], trial["workload"]), []).append(trial)
    own = {workload: group for (tool, workload), group in groups.items() if tool == "benchbot"}
    lines = [["Tool", "Workload", *COLUMNS, "benchbot's share"], ["---"] * (len(COLUMNS) + 3)]
    for (tool, workload), group in sorted(
        groups.items(), key=lambda item: (item[0][0] != "benchbot", item[0][0])
    ):
        shares = "" if tool == "benchbot" or workload not in own else _shares(own[workload], group)
        lines.append([tool, workload, *_cells(group), shares])
    lines.insert(
        2 + len(own),
        ["**benchbot**", "**all**", *_cells([t for g in own.values() for t in g])[:5], "", "", ""],
    )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cells(trials):
    nothing = [trial for trial in trials if trial["change"] in DO_NOTHING]
    planted = {change: [trial for trial in trials if trial["change"] == change] for change in PLANTED}
    bounded = [trial for group in planted.values() for trial in group if trial["low"]]
    return [
        _count(trial["verdict"] in ("faster", "slower") for trial in nothing),
        _count(trial["verdict"] == "same" for trial in nothing if trial["condition"] == "quiet"),
        _count(trial["verdict"] == "slower" for trial in planted["+2%"]),
        _count(trial["low"] <= PLANTED[trial["change"]] <= trial["high"] for trial in bounded),
        _count(trial["verdict"] == "slower" for trial in planted["1 in 20"]),
        *(
            f"{seconds:.2f}" if (seconds := _seconds(trials, condition)) else ""
            for condition in ("quiet", "hog")
        ),
    ]


def _count(flags):
    flags = list(flags)
    return f"{sum(flags)}/{len(flags)}" if flags else ""


def _seconds(trials, condition):
    """The mean time to the verdict on a planted +2%."""
    times = [
        trial["seconds"] for trial in trials if (trial["change"], trial["condition"]) == ("+2%", condition)
    ]
    return fmean(times) if times else None


def _shares(own, peer):
    pairs = [(_seconds(own, condition), _seconds(peer, condition)) for condition in ("quiet", "hog")]
    return ", ".join(f"{ours / theirs:.2f}x" for ours, theirs in pairs if ours and theirs)
