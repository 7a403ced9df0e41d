# The shared HDF5 library loads curl and some thirty more, which every start of the CLI would pay
# for. From the static one the linker takes only what reads local files.
pkg_check_modules(hdf5 REQUIRED hdf5-serial)
find_library(SIXHOP_HDF5 libhdf5.a HINTS ${hdf5_LIBRARY_DIRS} REQUIRED)
add_library(sixhop_hdf5 INTERFACE)
target_include_directories(sixhop_hdf5 SYSTEM INTERFACE ${hdf5_INCLUDE_DIRS})
target_link_libraries(sixhop_hdf5 INTERFACE ${SIXHOP_HDF5} sz z Threads::Threads ${CMAKE_DL_LIBS})

sixhop_library(sixhop_formats LINK absl::status absl::statusor absl::strings)
target_link_libraries(sixhop_formats PRIVATE simdjson::simdjson sixhop_hdf5)
# At -O2, GCC vectorises only the simplest loops.
set_source_files_properties(csv_totals.cc elements.cc PROPERTIES COMPILE_OPTIONS -O3)
