rwconform_tests(rwc_oracle)

pkg_check_modules(RECORDER_LIBPQ REQUIRED IMPORTED_TARGET libpq)
add_executable(record_answers record_answers.c)
set_target_properties(record_answers PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(record_answers PRIVATE rwc_oracle PkgConfig::RECORDER_LIBPQ)
