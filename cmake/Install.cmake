# `cmake --install` and the Debian package.
include(GNUInstallDirs)
set(data "${CMAKE_INSTALL_DATADIR}/rwconform")

install(TARGETS rwconform)
install(DIRECTORY corpus DESTINATION "${data}" PATTERN record EXCLUDE)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DOCDIR}" FILES_MATCHING PATTERN *.md PATTERN *.sql)
configure_file(docs/rwconform.1.in rwconform.1 @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/rwconform.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The rwconform project")
set(CPACK_PACKAGE_DESCRIPTION "Compares how RisingWave handles backfill orders and batch refresh views with an
independent model, and reduces each difference to a minimal test.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS postgresql)
include(CPack)
