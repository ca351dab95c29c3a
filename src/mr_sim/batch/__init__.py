"""Many runs from one experiment file, on the local cores or on a Dask cluster."""
