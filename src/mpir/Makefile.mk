include src/mpir/datatype/Makefile.mk
include src/mpir/op/Makefile.mk
include src/mpir/comm/Makefile.mk
include src/mpir/topo/Makefile.mk
include src/mpir/pt2pt/Makefile.mk
include src/mpir/env/Makefile.mk
include src/mpir/io/Makefile.mk
include src/mpir/tool/Makefile.mk
