cmake_minimum_required(VERSION 4.4)
project(rwconform VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Fuzzing and differential conformance harness for RisingWave")

# PostgreSQL's node headers need the GNU dialect.
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

if((CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
   OR (CMAKE_C_COMPILER_ID MATCHES "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 22))
  message(FATAL_ERROR "rwconform needs GCC 16 or clang 22, but ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_VERSION}")
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wimplicit-fallthrough -Wmissing-prototypes -Wvla)
add_compile_definitions(_GNU_SOURCE XXH_INLINE_ALL)
include_directories("${PROJECT_SOURCE_DIR}")

option(RWCONFORM_SANITIZE "Build with ASan and UBSan" OFF)
if(RWCONFORM_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(XXHASH REQUIRED libxxhash)

add_subdirectory(common)
add_subdirectory(sql)
add_subdirectory(oracle)
add_subdirectory(generators)

add_subdirectory(harness)
add_subdirectory(fuzz)

include(cmake/Install.cmake)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
