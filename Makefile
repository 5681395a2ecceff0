EXTENSION = seqcache
MODULE_big = seqcache
# The server installs a version by running the first script and then each update.
DATA = sql/seqcache--0.1.0.sql sql/seqcache--0.1.0--0.2.0.sql sql/seqcache--0.2.0--0.3.0.sql
OBJS = $(patsubst $(srcdir)/%.cpp,%.o,$(sort $(wildcard $(srcdir)/src/*.cpp $(srcdir)/src/*/*.cpp)))
EXTRA_CLEAN = $(OBJS:.o=.d)

PG_CPPFLAGS = -I$(srcdir)/src -isystem $(includedir_server)
PG_CXXFLAGS = -std=c++17 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden \
	-O3 -fno-plt -Wextra -MMD -MP
override with_llvm = no

names = $(sort $(basename $(notdir $(wildcard $(srcdir)/$(1)))))
REGRESS = $(filter-out seqcache--%,$(call names,sql/*.sql))
ISOLATION = $(call names,test/isolation/specs/*.spec)
ISOLATION_OPTS = --inputdir=$(srcdir)/test/isolation

# These first install all that they need, so they must work before PGXS is installed.
TASKS = demo bench test test-matrix fuzz lint dist deb

ifneq ($(filter-out $(TASKS),$(or $(MAKECMDGOALS),all)),)
PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
$(if $(wildcard $(shell $(PG_CONFIG) --includedir-server)/postgres.h),,\
	$(error no PostgreSQL server headers: install postgresql-server-dev-15 or set PG_CONFIG))
include $(PGXS)

# Out of tree, take sources from the checkout, but never objects that a build left there.
srcdir := $(srcdir)
VPATH =
vpath %.cpp $(srcdir)
vpath %.control $(srcdir)
$(shell mkdir -p $(dir $(OBJS)))
$(OBJS): $(srcdir)/Makefile
-include $(OBJS:.o=.d)
endif

# Debian's Python packages are visible only to Debian's Python.
PYTHON ?= $(if $(wildcard /etc/debian_version),tools/install-packages python3 && /usr/bin/python3,python3)

.PHONY: $(TASKS)
demo dist deb:
	@$(PYTHON) -m tools.task $@
bench fuzz:
	@$(PYTHON) -m tools.task $@ $(ARGS)
test:
	@$(PYTHON) -m tools.task test $(SUITES)
test-matrix:
	@$(PYTHON) -m tools.task test --servers $(or $(SERVERS),cassert cassert18 16 17 18) -- $(SUITES)
lint:
	@$(PYTHON) -m tools.task test lint
