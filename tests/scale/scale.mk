# The Redis engines and deployment linters that the slow tests run. Included by the root Makefile.

SCALE_TOOLS := .tools/scale
CONDA_redis-6.2 := redis-server=6.2
CONDA_redis-8 := redis-server=8
CONDA_valkey := valkey-server
CONDA_deploy := kubernetes-helm docker-compose

.PHONY: install-scale

test-slow: install-scale

install-scale: $(patsubst %,$(SCALE_TOOLS)/%/.installed,redis-6.2 redis-8 valkey deploy schemas)

$(SCALE_TOOLS)/schemas/.installed: | $(VENV_READY)
	.venv/bin/python -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet kubernetes-validate
	touch $@

$(SCALE_TOOLS)/%/.installed:
	@conda=$$(command -v micromamba || command -v mamba || command -v conda) || \
		{ echo "error: $(CONDA_$*) comes from conda-forge; install micromamba, mamba or conda" >&2; exit 1; }; \
		rm -rf $(@D) && "$$conda" create --yes --quiet --prefix "$(CURDIR)/$(@D)" \
			--override-channels --channel conda-forge $(CONDA_$*)
	touch $@
