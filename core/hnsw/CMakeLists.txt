sixhop_library(sixhop_hnsw LINK sixhop_vectors)
