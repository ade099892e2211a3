"""What needs no running gateway."""
