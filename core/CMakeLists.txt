find_package(asmjit REQUIRED NO_MODULE)
find_package(Boost REQUIRED NO_MODULE)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
# Only its headers are used; see simd/targets.h.
find_path(hwy_INCLUDE_DIR hwy/highway.h REQUIRED)
find_path(lbfgspp_INCLUDE_DIR LBFGS.h REQUIRED)
# The loader is not linked; see device/opencl.h.
find_path(opencl_INCLUDE_DIR CL/opencl.hpp REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(codecs REQUIRED blosc icu-i18n libdeflate libzip libzstd)
pkg_check_modules(lzf REQUIRED liblzf)
pkg_check_modules(hdf5 REQUIRED hdf5)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/api/[^/]+$")
add_library(credence_core STATIC ${sources})
target_include_directories(credence_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(credence_core SYSTEM PRIVATE ${hdf5_INCLUDE_DIRS} ${codecs_INCLUDE_DIRS} ${hwy_INCLUDE_DIR}
  ${lbfgspp_INCLUDE_DIR} ${opencl_INCLUDE_DIR})
target_link_libraries(credence_core
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE $<LINK_ONLY:asmjit::asmjit> Boost::headers Eigen3::Eigen ${CMAKE_DL_LIBS})
target_precompile_headers(credence_core PRIVATE precompiled.h)
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS CREDENCE_VERSION="${PROJECT_VERSION}")

# These are loaded on first use (see formats/arrays/storage/library.h), from the folder in which they are found here
# and by the versioned name that a linker would record.
foreach(library archive blosc deflate hdf5_hl icui18n lzf readstat xlsxwriter zip zstd)
  find_library(${library}_file ${library} HINTS ${hdf5_LIBRARY_DIRS} ${codecs_LIBRARY_DIRS} ${lzf_LIBRARY_DIRS} REQUIRED)
  file(REAL_PATH ${${library}_file} file)
  string(REGEX MATCH ".+\\.so\\.[0-9]+" name ${file})
  set_property(GLOBAL APPEND PROPERTY CREDENCE_LOADED_LIBRARIES ${file})
  string(TOUPPER ${library} macro)
  set_property(SOURCE base/text/decoding.cpp formats/arrays/storage/library.cpp
    APPEND PROPERTY COMPILE_DEFINITIONS CREDENCE_${macro}="${name}")
endforeach()
set_source_files_properties(formats/arrays/storage/codecs.cpp PROPERTIES INCLUDE_DIRECTORIES "${lzf_INCLUDE_DIRS}")

set_source_files_properties(exec/scalar/x86.cpp PROPERTIES COMPILE_DEFINITIONS ASMJIT_STATIC)
# At -O2, GCC 12 vectorises no loop of unknown length.
set_source_files_properties(array/normalize.cpp PROPERTIES COMPILE_OPTIONS -O3)

# With every lane operation inlined, Clang needs over ten minutes to instrument some of these.
if(CREDENCE_SANITIZE)
  file(GLOB kernels infer/kernels.cpp ops/kernels/*.cpp stanlib/solvers/*.cpp simd/*.cpp)
  set_source_files_properties(${kernels} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
    COMPILE_OPTIONS "-Dalways_inline=unused;-Dflatten=unused")
  if(CREDENCE_SANITIZE MATCHES address)
    set_property(SOURCE ${kernels} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize-address-use-after-scope)
  endif()
endif()

# The installed interface. It holds the core and exports none of it, so its users need none of the core's headers.
add_library(credence_api SHARED api/model.cpp api/trace.cpp)
set_target_properties(credence_api PROPERTIES
  OUTPUT_NAME credence EXPORT_NAME credence CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_sources(credence_api PUBLIC FILE_SET HEADERS BASE_DIRS api FILES api/credence/credence.h)
target_compile_features(credence_api PUBLIC cxx_std_20)
target_link_libraries(credence_api PRIVATE credence_core)
target_link_options(credence_api PRIVATE LINKER:--exclude-libs,ALL)
