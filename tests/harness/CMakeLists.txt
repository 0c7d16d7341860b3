file(GLOB mock_sources CONFIGURE_DEPENDS mock/*.c)
add_executable(mock_server ${mock_sources})
set_target_properties(mock_server PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
target_link_libraries(mock_server PRIVATE rwc_harness)

add_compile_definitions("PROGRAM=\"$<TARGET_FILE:rwconform>\"" "MOCK_SERVER=\"$<TARGET_FILE:mock_server>\""
                        "SOURCES=\"${PROJECT_SOURCE_DIR}\"")
rwconform_tests(rwc_harness)
get_directory_property(programs TESTS)
foreach(program IN LISTS programs)
  add_dependencies(${program} rwconform mock_server)
endforeach()
