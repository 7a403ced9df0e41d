sixhop_library(sixhop_search LINK sixhop_hnsw sixhop_lsh)
