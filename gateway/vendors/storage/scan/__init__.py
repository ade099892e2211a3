"""Reading a store's database for what it still holds. Nothing here writes to it, or reports what a row says."""
