# Compiler settings for every target. Nothing here depends on the building machine's CPU.
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# Most of a small file's time goes to other libraries' headers, so a folder's files are compiled in
# batches. Hence no two of them may define the same private name.
option(CMAKE_UNITY_BUILD "Compile files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "The files in a batch")
# With relative paths in the batches, ccache serves any checkout.
set(CMAKE_UNITY_BUILD_RELOCATABLE ON)
# GCC takes the files of a batch for headers.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

# Debian's Abseil includes <ciso646>, whose #warning would repeat for every file.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-cpp -fno-math-errno)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  add_compile_options(-mpopcnt)
endif()

set(SIXHOP_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize")
if(SIXHOP_SANITIZE)
  add_compile_options(-fsanitize=${SIXHOP_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SIXHOP_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
                                  CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1 ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()
