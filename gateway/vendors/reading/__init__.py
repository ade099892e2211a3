"""Reading a client's request and a vendor's reply by the profile."""
