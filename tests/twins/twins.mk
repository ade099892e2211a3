TWINS_MINUTES ?= 5

.PHONY: test-twins

test-twins: setup install-vendors ## Compare guarded stores with bare ones on fresh seeds, for TWINS_MINUTES=5
	.venv/bin/python -m tests.twins --minutes $(TWINS_MINUTES) $(TWINS_ARGS)
