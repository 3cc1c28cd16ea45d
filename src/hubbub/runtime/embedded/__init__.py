"""The PostgreSQL and Valkey that Hubbub runs for itself when it is given no others."""
