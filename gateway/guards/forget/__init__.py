"""The forget guard: survey, fence, mutate, hide, check, and settle."""
