"""The offline hosts: replay of bags, and lockstep simulation."""
