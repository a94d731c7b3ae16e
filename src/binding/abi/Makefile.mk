# The standard ABI. Its library has the objects of libmpi too, whose exported names it overrides.
lib_LTLIBRARIES += libmpi_abi.la
libmpi_abi_la_SOURCES = src/binding/generated/abi.c src/binding/generated/abi_values.h \
	src/binding/abi/calls.c \
	src/binding/abi/dialect.c \
	src/binding/abi/translate.c src/binding/abi/translate.h \
	$(BINDING_OF_C)
libmpi_abi_la_LIBADD = libcore.la
libmpi_abi_la_LDFLAGS = -version-info 1 -Wl,--allow-multiple-definition \
	-export-symbols-regex '^P?MPI(X_.*|_[A-Z][a-z_]+(90_[a-z]+)?)$$'

abiincludedir = $(includedir)/mpi_abi
abiinclude_HEADERS = include/mpi_abi/mpi.h include/mpi_abi/mpix.h

ABI_GENERATED = src/binding/generated/abi.c src/binding/generated/abi_values.h $(abiinclude_HEADERS)
$(ABI_GENERATED): | $(BINDING_STAMP)
MAINTAINERCLEANFILES += $(ABI_GENERATED)
