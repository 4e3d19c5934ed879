# `make figures` and `make test` each build the environment first, in .conda/.
# `make paper` builds a smaller one of its own, in .conda-paper/.

ENV := $(CURDIR)/.conda
TOOL := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))) $(MAMBA_EXE) $(CONDA_EXE))
NEED_TOOL = test -n "$(TOOL)" || { echo "This needs micromamba, mamba or conda. Miniforge has the last two:" \
	"https://github.com/conda-forge/miniforge" >&2; exit 1; }
# The lock file holds exact builds for Linux on x86-64, with a CPU-only torch.
SPEC ?= $(if $(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m)),environment.lock.yml,environment.yml)
RUN := PATH="$(ENV)/bin:$$PATH" PYTHONNOUSERSITE=1
PYTEST := $(RUN) OMP_NUM_THREADS=1 python -m pytest --numprocesses 2

.PHONY: figures paper test test-all resources quick notebooks browser programs env cuda versions lock constraints

figures: env
	$(RUN) python -m semattn run --out .

# The article's PDF and the site, from what is committed. It runs no notebook.
paper: .conda-paper/spec.yml
	"$(TOOL)" run --prefix "$(CURDIR)/.conda-paper" python docs/paper/build_site.py

.conda-paper/spec.yml: docs/paper/environment.yml
	@$(NEED_TOOL)
	rm -rf .conda-paper && "$(TOOL)" env create --yes --quiet --prefix "$(CURDIR)/.conda-paper" --file $< && cp $< $@

test:
	$(MAKE) --jobs 2 env browser
	$(MAKE) quick notebooks

quick: env
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(PYTEST) --dist worksteal -m "not slow"

# The slow tests retrain, rerun whole notebooks, drive other programs, or need NLTK's data.
test-all: test
	$(MAKE) --jobs 2 resources programs
	$(PYTEST) --maxschedchunk 1 -m slow

resources: env
	$(RUN) python -m semattn.text.resources

# Each notebook must show what is committed, and write the committed tables. Copies are run, so
# that nothing left by the reader's own runs can stand in for a committed record.
# Their cache starts empty and must end with nothing of NLTK's in it.
notebooks: env
	set -e; copy=$$(mktemp -d); trap 'rm -rf "$$copy"' EXIT; cp notebooks/*.ipynb "$$copy"; \
	SEMATTN_QUIET=1 SEMATTN_CACHE="$$copy/cache" $(PYTEST) --dist loadscope --nbval --nbval-current-env \
		--nbval-cell-timeout 300 "$$copy"; \
	$(RUN) python tests/same_outputs.py "$$copy/semattn-out" "$$copy/cache"

# The report is tested in Chromium and Firefox, the CSV files in LibreOffice, and figures with a
# Chinese font. A bare Debian machine, where we are root, gets them from apt. Anywhere else those
# tests skip without them.
APT = if ! command -v $(1) >/dev/null && command -v apt-get >/dev/null && [ "$$(id -u)" = 0 ]; then \
	apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes \
	--no-install-recommends $(2) >/dev/null; fi

browser:
	@$(call APT,chromedriver,chromium chromium-driver fonts-droid-fallback)

programs:
	@$(call APT,firefox-esr,firefox-esr)
	@$(call APT,soffice,libreoffice-calc-nogui)

env: .conda/installed

# A second environment, in .conda-cuda/, with the lock file's versions. On Linux, pip's torch is a
# CUDA build whatever the driver.
TORCH ?= $(shell grep ^torch== constraints.txt)
cuda:
	@$(NEED_TOOL)
	rm -rf .conda-cuda && "$(TOOL)" create --yes --quiet --prefix "$(CURDIR)/.conda-cuda" --channel conda-forge python=3.12 pip
	grep -v ^torch== constraints.txt > .conda-cuda/constraints.txt
	.conda-cuda/bin/python -m pip install --root-user-action ignore --constraint .conda-cuda/constraints.txt \
		$(TORCH) --editable ".[dev]"
	.conda-cuda/bin/python -c "import sys, torch; sys.exit(0 if torch.version.cuda else 'This torch has no CUDA.')"

# The quick tests at the lowest versions that pyproject.toml allows, and at the newest. Each gets
# an environment of its own. UV_TORCH_BACKEND=cpu saves some gigabytes of CUDA libraries.
versions: versions-lowest-direct versions-highest

versions-%: .conda-versions/bin/uv
	.conda-versions/bin/uv venv --quiet --clear --python .conda-versions/bin/python .conda-versions/$*
	.conda-versions/bin/uv pip install --quiet --python .conda-versions/$* --resolution $* --editable ".[dev]"
	PATH="$(CURDIR)/.conda-versions/$*/bin:$(CURDIR)/.conda-versions/bin:$$PATH" OMP_NUM_THREADS=1 \
		python -m pytest --numprocesses 2 --dist worksteal -m "not slow"

.conda-versions/bin/uv:
	@$(NEED_TOOL)
	"$(TOOL)" create --yes --quiet --prefix "$(CURDIR)/.conda-versions" --channel conda-forge python=3.12 uv geckodriver

# The copy of the spec tells a real change from a mere change of date.
.conda/spec.yml: $(SPEC)
	@if cmp -s $(SPEC) $@; then touch $@; else \
		$(NEED_TOOL); \
		echo "Building the environment from $(SPEC). This takes a few minutes and 3.4 GB."; \
		rm -rf "$(ENV)" && "$(TOOL)" env create --yes --quiet --prefix "$(ENV)" --file $(SPEC) && cp $(SPEC) $@; \
	fi

.conda/installed: .conda/spec.yml pyproject.toml
	$(RUN) python -m pip install --quiet --no-deps --no-index --no-build-isolation --root-user-action ignore --editable .
	@touch $@

# After a change to environment.yml, on Linux on x86-64.
lock:
	CONDA_OVERRIDE_CUDA= $(MAKE) -B env SPEC=environment.yml
	{ echo "# Written by make lock."; echo "name: semattn"; echo "channels: [conda-forge]"; \
		echo "dependencies:"; ls "$(ENV)/conda-meta" | LC_ALL=C sort | \
		sed -nE 's/^(.*)-([^-]+)-([^-]+)\.json$$/  - \1=\2=\3/p'; \
		echo "  - pip:"; grep -lx pip "$(ENV)"/lib/python3.12/site-packages/*/INSTALLER | \
		sed -nE '/semattn-/d; s|.*/([^/]*)-([^-]*)\.dist-info/.*|      - \1==\2|p'; } > environment.lock.yml
	cp environment.lock.yml .conda/spec.yml
	$(MAKE) constraints

# The versions of our own requirements. Those of indirect ones are left to pip, which can refuse conda's.
constraints:
	{ echo "# Written by make lock, for make cuda."; $(RUN) python -m pip list --format freeze --exclude-editable | \
		tr _ - | while read pin; do grep -qi "^ *\"$${pin%%==*}[\"><;]" pyproject.toml && echo $$pin; done; true; } > constraints.txt
