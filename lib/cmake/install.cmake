# `cmake --install`, the package for find_package(semipic), and the .deb that `cpack` builds.
include(CMakePackageConfigHelpers)

# What an outside program links: the commands, and the catalog to add its own strategies to.
add_library(semipic_all INTERFACE)
target_link_libraries(semipic_all INTERFACE semipic_cli semipic_strategies)
set_target_properties(semipic_all PROPERTIES EXPORT_NAME semipic)
target_include_directories(semipic_core INTERFACE $<INSTALL_INTERFACE:include/semipic> $<INSTALL_INTERFACE:include>)

get_property(modules GLOBAL PROPERTY SEMIPIC_MODULES)
# The installed program finds the libraries that it was built with, as those of a cluster's modules.
set_target_properties(semipic PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS semipic RUNTIME DESTINATION bin)
install(TARGETS semipic_all semipic_core ${modules} EXPORT semipic ARCHIVE DESTINATION lib)
install(EXPORT semipic NAMESPACE semipic:: FILE semipic-targets.cmake DESTINATION lib/cmake/semipic)
install(CODE "set(SOURCE [[${PROJECT_SOURCE_DIR}]])
              set(STAGE [[${PROJECT_BINARY_DIR}/installed_headers]])
              include([[${CMAKE_CURRENT_LIST_DIR}/install_headers.cmake]])")
install(DIRECTORY experiments/cases experiments/matrices DESTINATION share/semipic)
install(DIRECTORY analysis/semipic DESTINATION share/semipic/analysis PATTERN __pycache__ EXCLUDE)
install(DIRECTORY docs results DESTINATION share/doc/semipic)
install(FILES README.md CITATION.cff DESTINATION share/doc/semipic)

configure_package_config_file(lib/cmake/semipic-config.cmake.in semipic-config.cmake INSTALL_DESTINATION lib/cmake/semipic)
write_basic_package_version_file(semipic-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/semipic-config.cmake ${PROJECT_BINARY_DIR}/semipic-config-version.cmake
              lib/cmake/sources.cmake lib/cmake/package_prefix.cpp.in
        DESTINATION lib/cmake/semipic)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "semipic maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Testbed for the energy-conserving semi-implicit particle-in-cell method")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "openmpi-bin, python3-numpy, python3-scipy, python3-h5py, python3-matplotlib, python3-xarray")
if(TARGET semipic_petsc)
  set(CPACK_SEMIPIC_PETSC_LIBRARIES ${PETSC_LINK_LIBRARIES})
  set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/recommend_petsc.cmake)
endif()
include(CPack)
