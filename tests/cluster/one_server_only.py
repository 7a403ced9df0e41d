"""The tests that --cluster skips, each with its reason."""

ONE_SERVER_ONLY = {
    "test_a_restored_collection_is_the_same_with_nothing_pending": (
        "a restore builds the graph again"
    ),
    "test_damage_is_reported_and_harms_no_other_collection": "another replica answers",
    "test_salvage_keeps_the_writes_before_a_damaged_one": "the log brings the later writes back",
    "test_prometheus_scrapes_what_happened": "a node's metrics name replicas, not collections",
}
