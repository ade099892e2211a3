"""Write, forget and read: gather evidence, ask the rules, commit."""
