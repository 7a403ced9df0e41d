# Apart from sixhop_test_support, which needs neither the engine nor GoogleTest.
sixhop_library(sixhop_engine_harness LINK sixhop_engine sixhop_test_support GTest::gtest)
