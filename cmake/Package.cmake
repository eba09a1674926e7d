# The Debian package that `cpack` builds.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME credence)
set(CPACK_PACKAGE_CONTACT "The Credence developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "desktop workbench for Bayesian sampling")
set(CPACK_PACKAGE_DESCRIPTION "Samples Stan programs with no C++ compile, diagnoses the traces of any
sampler, runs sweeps, profiles models, converts arrays and exports figures.
It has a window, a command line and a C++ library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY "=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "slurm-client, opencl-icd")
# Any vendor's loader will do, and they conflict with each other.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1 | libopencl1")

get_property(CPACK_CREDENCE_LOADED_LIBRARIES GLOBAL PROPERTY CREDENCE_LOADED_LIBRARIES)
if(CREDENCE_WINDOW)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, fonts-dejavu-core")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", qt6-wayland")
endif()
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/LoadedLibraries.cmake)

include(CPack)
