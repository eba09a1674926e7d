# liborcus, whose XML parser reads workbooks.

find_package(PkgConfig REQUIRED)
# Debian 12 has the first and Debian 13 the second.
pkg_search_module(orcus REQUIRED liborcus-0.17 liborcus-0.18 liborcus-0.20 liborcus-0.21)
list(FILTER orcus_LIBRARIES INCLUDE REGEX parser)
find_library(orcus_shared ${orcus_LIBRARIES} HINTS ${orcus_LIBRARY_DIRS} REQUIRED)
find_library(orcus_static NAMES lib${orcus_LIBRARIES}.a ${orcus_LIBRARIES} HINTS ${orcus_LIBRARY_DIRS} REQUIRED)
# Its parser is C++ and cannot be loaded on first use, so programs hold it. Debian's archive cannot be part of a
# shared library.
target_link_libraries(credence_core PRIVATE
  $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>,${orcus_shared},${orcus_static}>)
list(TRANSFORM orcus_INCLUDE_DIRS PREPEND -isystem)
set_property(SOURCE core/formats/tables/workbook/archive.cpp TARGET_DIRECTORY credence_core
  PROPERTY COMPILE_OPTIONS ${orcus_INCLUDE_DIRS})
