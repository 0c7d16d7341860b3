add_executable(rwconform-bench bench.c)
target_link_libraries(rwconform-bench PRIVATE rwc_harness)
