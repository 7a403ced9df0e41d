"""The messages of the gRPC package sixhop.v1, written by client/python/generate."""
