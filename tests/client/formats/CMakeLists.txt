sixhop_test(formats_test LINK sixhop_formats sixhop_hdf5)
