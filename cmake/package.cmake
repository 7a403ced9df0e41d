# The Debian package that ./dev package makes: the programs, and the files that make a service.
# These name fixed paths, so a plain `cmake --install` leaves them out.
set(debian ${PROJECT_SOURCE_DIR}/deploy/debian)
set(in_package COMPONENT service EXCLUDE_FROM_ALL)
install(FILES ${debian}/sixhop.service DESTINATION /lib/systemd/system ${in_package})
install(FILES ${debian}/sixhop.toml DESTINATION /etc/sixhop ${in_package})
install(FILES LICENSE DESTINATION share/doc/sixhop RENAME copyright ${in_package})
install(DIRECTORY docs/ DESTINATION share/doc/sixhop ${in_package} FILES_MATCHING PATTERN *.md)

# Debian 12's C++ runtime is older than the compiler's, so the package brings that along.
set_target_properties(sixhop-server sixhop PROPERTIES INSTALL_RPATH $ORIGIN/../lib/sixhop)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/runtime)
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE path
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${CMAKE_STRIP} -o ${PROJECT_BINARY_DIR}/runtime/${library} ${path}
                  COMMAND_ERROR_IS_FATAL ANY)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/runtime/ DESTINATION lib/sixhop ${in_package})

set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL programs service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
# Otherwise the builder's umask would decide who may enter /usr/bin.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "Sixhop maintainers")
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The server, its systemd unit and the command-line client.")
# dpkg-shlibdeps leaves these two libraries out where the compiler has copies of its own.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "passwd, libatomic1, zlib1g")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${debian}/conffiles ${debian}/postinst ${debian}/prerm
                                       ${debian}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
