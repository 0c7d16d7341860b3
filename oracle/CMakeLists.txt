find_library(PG_QUERY_LIBRARY NAMES libpg_query.a pg_query REQUIRED)
find_path(PG_QUERY_INCLUDE pg_query.h REQUIRED)
file(STRINGS "${PG_QUERY_INCLUDE}/pg_query.h" pg_major REGEX "^#define PG_MAJORVERSION ")
string(REGEX MATCH "[0-9]+" pg_major "${pg_major}")
# Packages of libpg_query before 17 lack PostgreSQL's node headers; postgresql-server-dev-N has them.
find_path(PG_QUERY_NODES nodes/parsenodes.h REQUIRED NO_DEFAULT_PATH
          PATHS "${PG_QUERY_INCLUDE}/pg_query/postgres" "${PG_QUERY_INCLUDE}/postgresql/${pg_major}/server")

pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0>=2.74)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(rwc_oracle STATIC ${sources})
target_link_libraries(rwc_oracle PUBLIC rwc_sql PRIVATE "${PG_QUERY_LIBRARY}" PkgConfig::GLIB)
# These directories have headers with generic names, so they are on the include path of one file only.
set_source_files_properties(parser/pg_tree.c PROPERTIES COMPILE_OPTIONS
                            "-isystem;${PG_QUERY_NODES};-isystem;${PG_QUERY_INCLUDE}/pg_query;-idirafter;${PG_QUERY_INCLUDE}")

# base/known_bugs.c gets each finding's versions from its header, so that they are written once.
file(GLOB findings CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/corpus/findings/*.slt")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${findings})
set(rows "")
foreach(path IN LISTS findings)
  cmake_path(GET path STEM slug)
  file(READ "${path}" text)
  string(REGEX MATCH "\n# affects: ([-0-9a-z. ]*)" _ "${text}")
  set(affects "${CMAKE_MATCH_1}")
  string(REGEX MATCH "\n# fixed-in: ([-0-9a-z. ]*)" _ "${text}")
  set(fixed_in "${CMAKE_MATCH_1}")
  if(text MATCHES "\n# status: fixed")
    string(APPEND rows "{\"${slug}\", \"\", \"\"},\n")
  elseif(affects)
    string(APPEND rows "{\"${slug}\", \"${affects}\", \"${fixed_in}\"},\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT generated/finding_versions.inc CONTENT "${rows}" @ONLY)
set_source_files_properties(base/known_bugs.c PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}/generated")
