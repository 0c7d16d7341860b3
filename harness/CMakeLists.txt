pkg_check_modules(HARNESS_LIBS REQUIRED IMPORTED_TARGET glib-2.0>=2.74 gio-unix-2.0 jansson libpq rdkafka)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/harness/commands/main\\.c$")
# The fuzz targets link sessions.c without the rest of the harness.
list(FILTER sources EXCLUDE REGEX "/harness/script/sessions\\.c$")
add_library(rwc_sessions STATIC script/sessions.c)
target_link_libraries(rwc_sessions PUBLIC rwc_generators rwc_oracle)
add_library(rwc_harness STATIC ${sources})
target_link_libraries(rwc_harness PUBLIC rwc_sessions rwc_common PkgConfig::HARNESS_LIBS m)
target_compile_definitions(rwc_harness PUBLIC GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74
                                              GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74)

# The program finds its data relative to its executable, so that build and install trees are relocatable.
include(GNUInstallDirs)
file(RELATIVE_PATH data_from_bin "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_DATADIR}/rwconform")
set_source_files_properties(base/cli.c PROPERTIES COMPILE_DEFINITIONS
  "RWCONFORM_VERSION=\"${PROJECT_VERSION}\";DATA_FROM_BIN=\"${data_from_bin}\";SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

add_executable(rwconform commands/main.c)
target_link_libraries(rwconform PRIVATE rwc_harness)
