# What `cmake --install` puts in place. The component `programs` is the server and the CLI, and
# `client` is the C++ client for find_package(sixhop).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS sixhop-server sixhop RUNTIME COMPONENT programs)

# The headers include each other by their paths in the project, so they keep those.
# The excluded ones are internal.
set(include_root ${CMAKE_INSTALL_INCLUDEDIR}/sixhop)
install(DIRECTORY client/cpp DESTINATION ${include_root}/client COMPONENT client
        FILES_MATCHING PATTERN *.h
        REGEX "/(channel|connection|pipeline|session|status|text|tokens|wire)\\.h$" EXCLUDE)

set_target_properties(sixhop_client PROPERTIES EXPORT_NAME client)
set_target_properties(sixhop_proto PROPERTIES EXPORT_NAME proto)
target_compile_features(sixhop_client INTERFACE cxx_std_23)
install(TARGETS sixhop_client sixhop_proto EXPORT sixhop-targets
        ARCHIVE COMPONENT client INCLUDES DESTINATION ${include_root})

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sixhop)
install(EXPORT sixhop-targets NAMESPACE sixhop:: DESTINATION ${config_folder} COMPONENT client)
write_basic_package_version_file(sixhop-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/sixhop-config.cmake ${PROJECT_BINARY_DIR}/sixhop-config-version.cmake
        DESTINATION ${config_folder} COMPONENT client)
