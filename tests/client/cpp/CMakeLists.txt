sixhop_test(client_test LINK sixhop_client sixhop_proto)
