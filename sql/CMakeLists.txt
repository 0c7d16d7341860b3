file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rwc_sql STATIC ${sources})
target_link_libraries(rwc_sql PUBLIC rwc_common)
