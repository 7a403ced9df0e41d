# The layers below the engine: base, simd, vectors, hnsw and search.
sixhop_test(index_test LABELS concurrent LINK sixhop_search)
