# Each folder uses only those before it. tests/layers holds the sources to that order.
foreach(folder base model simd vectors filter hnsw lsh search diagnostics engine cluster)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
