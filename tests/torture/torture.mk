.PHONY: torture

torture: setup ## Judge 100,000 operations under faults and 200 kills; TORTURE_ARGS=... changes the run
	.venv/bin/python -m tests.torture run --rounds 10 --ops 10000 --kills 20 $(TORTURE_ARGS)
