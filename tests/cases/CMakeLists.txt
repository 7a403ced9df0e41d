sixhop_test(cases_test LINK sixhop_engine_harness sixhop_storage)

# Most routes have one thread, so two processes share the cases. They take longest, and start first.
add_test(NAME cases_test_2 COMMAND cases_test --gtest_brief=1)
set_tests_properties(cases_test PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=0")
set_tests_properties(cases_test_2 PROPERTIES ENVIRONMENT "GTEST_TOTAL_SHARDS=2;GTEST_SHARD_INDEX=1")
set_tests_properties(cases_test cases_test_2 PROPERTIES COST 150 TIMEOUT 1800)
