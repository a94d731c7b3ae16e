libcore_la_SOURCES += \
	src/mpir/topo/blue_gene.c \
	src/mpir/topo/cart.c \
	src/mpir/topo/dims.c \
	src/mpir/topo/dist_graph.c \
	src/mpir/topo/fit.c \
	src/mpir/topo/fit.h \
	src/mpir/topo/graph.c \
	src/mpir/topo/internal.h \
	src/mpir/topo/topo.c \
	src/mpir/topo.h
