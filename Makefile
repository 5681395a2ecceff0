EXTENSION = seqcache
MODULE_big = seqcache
DATA = sql/seqcache--0.1.0.sql
OBJS = $(patsubst $(srcdir)/%.cpp,%.o,$(sort $(wildcard $(srcdir)/src/*.cpp $(srcdir)/src/*/*.cpp)))
EXTRA_CLEAN = $(OBJS:.o=.d)

PG_CPPFLAGS = -I$(srcdir)/src -isystem $(includedir_server)
PG_CXXFLAGS = -std=c++17 -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden \
	-fno-plt -Wextra -MMD -MP
override with_llvm = no

PG_CONFIG ?= pg_config
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)

-include $(OBJS:.o=.d)
