/* attr.h - attributes that users cache on objects, and their keys.
 *
 * An object holds its list in a field `MPIR_Attribute *attributes`, NULL when empty. Callbacks run
 * without the lock, and are given `owner`, the object's handle, which should be valid meanwhile.
 */
#pragma once

#include "mpir/dialect.h"

#include <mpi.h>

struct MPIR_Comm;
struct MPIR_Datatype;

typedef struct MPIR_Attribute MPIR_Attribute;

/* Runs the copy callbacks. After a failure `*to` holds the copies made so far. */
int MPIR_attributes_copy(int owner, MPIR_Attribute **from, MPIR_Attribute **to);

/* Runs the delete callbacks, newest first. One that fails stays in the list, with the older ones.
 */
int MPIR_attributes_delete(int owner, MPIR_Attribute **list);

/* Empties the list without callbacks. */
void MPIR_attributes_discard(MPIR_Attribute **list);

int MPIR_Comm_create_keyval(MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *erase,
                            int *keyval, void *state, const MPIR_Dialect *dialect);
int MPIR_Comm_free_keyval(int *keyval);
int MPIR_Comm_set_attr(struct MPIR_Comm *comm, int keyval, void *value,
                       const MPIR_Dialect *dialect);
int MPIR_Comm_get_attr(struct MPIR_Comm *comm, int keyval, void *value, int *flag);
int MPIR_Comm_delete_attr(struct MPIR_Comm *comm, int keyval);

int MPIR_Type_create_keyval(MPI_Type_copy_attr_function *copy, MPI_Type_delete_attr_function *erase,
                            int *keyval, void *state, const MPIR_Dialect *dialect);
int MPIR_Type_free_keyval(int *keyval);
int MPIR_Type_set_attr(struct MPIR_Datatype *type, int keyval, void *value,
                       const MPIR_Dialect *dialect);
int MPIR_Type_get_attr(struct MPIR_Datatype *type, int keyval, void *value, int *flag);
int MPIR_Type_delete_attr(struct MPIR_Datatype *type, int keyval);
