"""`make bench`: runs every benchmark beside its peer, and reports one table."""
