sixhop_test(cases_test LINK sixhop_engine_harness sixhop_storage)

# Most routes have one thread, so several processes share the cases. With three, each gets its part
# of every route. ASan's check of returned stack frames would take a quarter of their time, and the
# engine's other tests keep it.
set(names cases_test cases_test_2 cases_test_3)
add_test(NAME cases_test_2 COMMAND cases_test --gtest_brief=1)
add_test(NAME cases_test_3 COMMAND cases_test --gtest_brief=1)
foreach(name ${names})
  list(FIND names ${name} shard)
  set(variables GTEST_TOTAL_SHARDS=3 GTEST_SHARD_INDEX=${shard}
                ASAN_OPTIONS=detect_stack_use_after_return=0)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}" COST 60 TIMEOUT 1800)
endforeach()
