"""The tests that --cluster skips, each with its reason."""

ONE_SERVER_ONLY = {}
