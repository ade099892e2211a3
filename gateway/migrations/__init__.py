"""Earlier stored formats, turned into today's. They are handed in at start-up, and no folder below knows them."""
