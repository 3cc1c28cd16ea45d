"""The parts of a site that has outgrown one machine, and their tests. `make test` leaves this folder out."""
