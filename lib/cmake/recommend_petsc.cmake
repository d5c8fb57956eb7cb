# Read by cpack. Only the plug-in links PETSc, so its Debian package is recommended and not required.
list(GET CPACK_SEMIPIC_PETSC_LIBRARIES 0 library)
file(REAL_PATH ${library} library)
execute_process(COMMAND dpkg-query --search ${library} OUTPUT_VARIABLE owner ERROR_QUIET)
if(owner MATCHES "^([a-z0-9.+-]+):")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", ${CMAKE_MATCH_1}")
  find_program(shlibdeps dpkg-shlibdeps REQUIRED)
  set(SHLIBDEPS_EXECUTABLE ${shlibdeps} -x${CMAKE_MATCH_1})
endif()
