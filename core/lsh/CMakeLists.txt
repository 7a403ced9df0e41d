sixhop_library(sixhop_lsh LINK sixhop_vectors)
