file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(rwc_generators STATIC ${sources})
target_link_libraries(rwc_generators PUBLIC rwc_common)
