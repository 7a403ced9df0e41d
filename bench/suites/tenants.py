"""Many tenants in one collection."""

import numpy as np

from bench.driver import Collection
from bench.filter_cases import Case
from bench.report import Report
from bench.settings import Settings
from bench.timing import alternate
from bench.truth import count_short, rankings, recall

TENANTS = 1_000
ROUNDS = 5
MIN_RECALL = 0.95


def payload(tenant: int) -> dict[str, str]:
    return {"tenant": f"tenant-{tenant}"}


def run(settings: Settings) -> Report:
    data = settings.text()
    rng = np.random.default_rng(2)
    owners = rng.permutation(len(data.base)) % TENANTS
    case = Case()
    for ranking in rankings(data.base, data.queries):
        tenant = int(rng.integers(TENANTS))
        case.add(payload(tenant), np.flatnonzero(owners == tenant), ranking)

    with settings.empty_engine() as driver:
        collection = Collection.create(driver, "tenants", data.dimension)
        collection.upsert(data.base, payloads=map(payload, owners.tolist()))
        collection.index_fields(data.queries[0], case.filters[0])
        collection.calibrate(data.queries)
        found = collection.search(data.queries, filters=case.filters).found
        recalls = {
            "One tenant": recall(found, case.truth),
            "No filter": recall(collection.search(data.queries).found, data.neighbors),
        }
        jobs = {
            "One tenant": lambda: collection.search(data.queries, filters=case.filters).seconds,
            "No filter": lambda: collection.search(data.queries).seconds,
        }
        speeds = {key: len(data.queries) / s for key, s in alternate(jobs, ROUNDS).items()}

    report = Report()
    report.add_table(
        ["Search", "Recall", "Queries/s"],
        ([key, f"{recalls[key]:.3f}", f"{speed:,.0f}"] for key, speed in speeds.items()),
    )
    label = f"{TENANTS:,} tenants"
    short = count_short(found, case.truth)
    report.check("Always min(k, matches) hits", f"{short} short answers", short == 0)
    report.at_least("A tenant's recall", MIN_RECALL, {label: recalls["One tenant"]})
    ratio = speeds["One tenant"] / speeds["No filter"]
    report.at_least("A tenant's speed over unfiltered", 1, {label: ratio})
    return report
