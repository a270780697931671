"""Where programs run: the mesh, the hosts and the process. Importing this package imports no JAX."""
