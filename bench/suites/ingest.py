"""Search latency and the linking backlog under a steady stream of small writes."""

import numpy as np

from bench.driver import Collection
from bench.report import Report
from bench.settings import TEXT_ROWS, Settings
from bench.truth import K
from bench.workloads import new_points

POINTS_PER_SECOND = 2_000
BATCH_POINTS = 10
# At the full size. A smaller collection gets shorter times, and so grows by the same share.
WRITE_SECONDS = 60
IDLE_SECONDS = 10

MIN_SHARE_OF_RATE = 0.99
# From the first quarter of the run to the last. It is what arrives in a tenth of a second.
MAX_PENDING_GROWTH = 200
MAX_P99_RATIO = 3


def run(settings: Settings) -> Report:
    data = settings.text()
    scale = len(data.base) / TEXT_ROWS
    count = round(POINTS_PER_SECOND * WRITE_SECONDS * scale)
    with settings.empty_engine() as driver:
        collection = Collection.create(driver, "ingest", data.dimension)
        collection.upsert(data.base)
        collection.calibrate(data.queries)
        result = collection.call(
            "ingest",
            queries=data.queries,
            k=K,
            idle_seconds=IDLE_SECONDS * scale,
            ids=[str(len(data.base) + i) for i in range(count)],
            vectors=new_points(data.base, np.random.default_rng(5))[:count],
            batch_points=BATCH_POINTS,
            points_per_second=POINTS_PER_SECOND,
        )

    rate = count / result["write_seconds"]
    quarters = [part.mean() for part in np.array_split(result["pending_counts"], 4)]
    report = Report()
    report.add_table(
        ["Searches", "Queries/s", "Median, µs", "99th percentile, µs"],
        (
            [
                name,
                f"{timing['calls'] / timing['seconds']:,.0f}",
                f"{timing['p50_seconds'] * 1e6:,.0f}",
                f"{timing['p99_seconds'] * 1e6:,.0f}",
            ]
            for name, timing in (("Idle", result["idle"]), ("During writes", result["loaded"]))
        ),
    )
    report.add_table(
        ["Points/s written", "Mean pending count in each quarter", "Highest pending count"],
        [
            [
                f"{rate:,.0f}",
                " / ".join(f"{mean:,.0f}" for mean in quarters),
                f"{max(result['pending_counts']):,}",
            ]
        ],
    )
    label = f"{count:,} points"
    report.at_least("Points written a second", MIN_SHARE_OF_RATE * POINTS_PER_SECOND, {label: rate})
    growth = quarters[-1] - quarters[0]
    report.at_most("The growth of the pending count", MAX_PENDING_GROWTH, {label: growth})
    ratio = result["loaded"]["p99_seconds"] / result["idle"]["p99_seconds"]
    report.at_most("The 99th percentile of latency over idle", MAX_P99_RATIO, {label: ratio})
    return report
