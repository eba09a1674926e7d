# Read by cpack. dpkg-shlibdeps cannot see the libraries that are loaded on first use, so this adds their packages.

set(dependencies ${CPACK_DEBIAN_PACKAGE_DEPENDS})
foreach(file IN LISTS CPACK_CREDENCE_LOADED_LIBRARIES)
  # By its name alone, since /lib and /usr/lib are one folder that dpkg knows by either path.
  cmake_path(GET file FILENAME name)
  execute_process(COMMAND dpkg-query --search */${name} OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" owner "${owner}")
  list(APPEND dependencies ${owner})
endforeach()
list(JOIN dependencies ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
