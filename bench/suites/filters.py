"""Recall and speed under filters of every selectivity."""

from collections.abc import Sequence
from functools import partial

from bench.driver import Collection
from bench.filter_cases import RANDOM, Fields
from bench.report import Report
from bench.settings import Settings, progress
from bench.timing import alternate
from bench.truth import count_short, recall

QUERY_COUNT = 500
ROUNDS = 3
MIN_RECALL = 0.95
MIN_SHARE_OF_UNFILTERED_SPEED = 0.25
MAX_TIME_OVER_SCAN = 1.5

HEADER = ("Filter", "Passes", "Usual plan", "Recall", "Queries/s", "Yardstick", "Its queries/s")


def run(settings: Settings) -> Report:
    data = settings.text()
    queries = data.queries[:QUERY_COUNT]
    fields = Fields(data.base)
    cases = fields.cases(queries)
    report = Report()
    rows, recalls, short, speed_shares, scan_ratios = [], {}, 0, {}, {}

    def time_pass(collection: Collection, filters: Sequence[str]) -> float:
        return collection.search(queries, filters=filters).seconds

    with settings.empty_engine() as driver:
        planned = Collection.create(driver, "planned", data.dimension)
        scanned = Collection.create(driver, "scanned", data.dimension, scan_only=True)
        for collection in (planned, scanned):
            collection.upsert(data.base, payloads=fields.payloads())
            collection.index_fields(queries[0], fields.filter_on_every_field())
        planned.calibrate(queries)

        for (kind, share), case in cases.items():
            passes = f"{share * 100:g}%"
            label = f"{kind.lower()}, {passes}"
            progress(f"  {label}")
            planned.calibrate(queries, filters=case.filters)
            result = planned.search(queries, filters=case.filters)
            recalls[label] = recall(result.found, case.truth)
            short += count_short(result.found, case.truth)

            yardstick = (planned, []) if kind == RANDOM else (scanned, case.filters)
            jobs = {
                "filtered": partial(time_pass, planned, case.filters),
                "yardstick": partial(time_pass, *yardstick),
            }
            seconds = alternate(jobs, ROUNDS)
            if kind == RANDOM:
                speed_shares[label] = seconds["yardstick"] / seconds["filtered"]
            else:
                scan_ratios[label] = seconds["filtered"] / seconds["yardstick"]
            rows.append(
                [
                    kind,
                    passes,
                    result.plans.most_common(1)[0][0],
                    f"{recalls[label]:.3f}",
                    f"{len(queries) / seconds['filtered']:,.0f}",
                    "no filter" if kind == RANDOM else "scan",
                    f"{len(queries) / seconds['yardstick']:,.0f}",
                ]
            )

    report.add_table(HEADER, rows)
    report.check("Always min(k, matches) hits", f"{short} short answers", short == 0)
    report.at_least("Recall", MIN_RECALL, recalls)
    report.at_least(
        "Speed with a random filter over unfiltered", MIN_SHARE_OF_UNFILTERED_SPEED, speed_shares
    )
    report.at_most("Time with another filter over a scan's", MAX_TIME_OVER_SCAN, scan_ratios)
    return report
