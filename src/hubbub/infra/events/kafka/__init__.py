"""Kafka as the events' transport. Only a process that needs it imports this, since its library is optional."""
