"""What the adapters for agent frameworks share. Nothing here is public."""
