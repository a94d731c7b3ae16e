/* no_cxx.c - the whole of libmpicxx. C++ programs built for MPICH list that library as needed even
 * if they use only the C interface. */
typedef int MPIB_no_cxx; /* C forbids an empty file */
