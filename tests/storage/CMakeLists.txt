sixhop_test(storage_test LINK sixhop_storage sixhop_engine_harness)
# It starts early, since it mostly waits: RocksDB sleeps a second after a failed flush or merge.
set_tests_properties(storage_test PROPERTIES COST 70)
