file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(rwc_common STATIC ${sources})
