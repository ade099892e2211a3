"""Finding out how a vendor behaves, with throwaway records and without a gateway."""
