# The targets, the mutator and the `fuzz` command are plain C, and part of every build.
# Targets that need only the generator and the oracle are a separate library, to keep engine builds small.
file(GLOB core CONFIGURE_DEPENDS *.c targets/*.c)
list(FILTER core EXCLUDE REGEX "/targets/formats\\.c$")
add_library(rwc_fuzz_core STATIC ${core})
target_link_libraries(rwc_fuzz_core PUBLIC rwc_sessions)

file(GLOB driver CONFIGURE_DEPENDS driver/*.c)
add_library(rwc_fuzz STATIC targets/formats.c ${driver})
target_link_libraries(rwc_fuzz PUBLIC rwc_fuzz_core rwc_harness)
set_source_files_properties(driver/build.c PROPERTIES COMPILE_DEFINITIONS "CMAKE_PROGRAM=\"${CMAKE_COMMAND}\"")
target_link_libraries(rwconform PRIVATE rwc_fuzz)

# `rwconform fuzz` configures a separate build tree with this variable set.
set(RWCONFORM_FUZZ_ENGINE "" CACHE STRING "Build the fuzz targets for libfuzzer or afl, with clang")
if(RWCONFORM_FUZZ_ENGINE)
  add_subdirectory(engines)
endif()
