add_compile_definitions("PROGRAM=\"$<TARGET_FILE:rwconform>\"" "SOURCES=\"${PROJECT_SOURCE_DIR}\"")
rwconform_tests(rwc_harness)
