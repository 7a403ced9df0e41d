# It needs a broker, so tests/cluster/test_log.py runs it, and CTest does not.
sixhop_test(kafka_test LINK sixhop_kafka sixhop_engine_harness)
set_tests_properties(kafka_test PROPERTIES DISABLED ON)
