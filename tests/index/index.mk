# The last releases that wrote formats 1 and 2, taken from the repository's history. Included by the root Makefile.

FORMAT_1_COMMIT := ec9fa0c
FORMAT_2_COMMIT := 13263fd
FORMAT_UV := .tools/vendors/uv/bin/uv

test-slow: .tools/format-1/.installed .tools/format-2/.installed
install-vendors: .tools/format-2/.installed

# The source is unpacked too, so that its wrappers can run beside the real libraries in their own environment.
.tools/format-%/.installed: | $(FORMAT_UV)
	$(FORMAT_UV) venv --quiet --clear --no-project --python .venv/bin/python $(@D)
	git archive --prefix source/ --output $(@D)/source.tar.gz $(FORMAT_$*_COMMIT)
	$(FORMAT_UV) pip install --quiet --compile-bytecode --python $(@D) "memwarden @ $(@D)/source.tar.gz"
	tar -xzf $(@D)/source.tar.gz -C $(@D)
	touch $@
