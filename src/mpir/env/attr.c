/* attr.c - attributes and their keys.
 *
 * Invariants:
 *  - A list runs from the newest attribute to the oldest, and each attribute holds its key.
 *  - A freed key still names the attributes that hold it, as their callbacks may use it.
 *  - A callback may change any list. While its delete callback runs, an attribute is `leaving`: it
 *    can still be read, and only the call that marked it removes it.
 */
#include "mpir/attr.h"

#include "adi/lock.h"
#include "mpir/comm.h"
#include "mpir/datatype.h"
#include "mpir/errhandler.h"
#include "mpir/win.h"
#include "pmi/pmi.h"
#include "util/error.h"

#include <stdlib.h>
#include <utlist.h>

typedef struct {
    MPIU_Object object;
    MPIR_Owner_kind kind;
    MPIR_Callback *copy, *erase; /* either may be NULL */
    void *state;
    const MPIR_Dialect *dialect;
} Keyval;

struct MPIR_Attribute {
    MPIR_Attribute *prev, *next;
    Keyval *keyval;
    void *value;
    const MPIR_Dialect *dialect; /* that set the value, which decides how others read it */
    union {
        MPI_Fint narrow;
        MPI_Aint wide;
    } integer; /* where C finds a value that Fortran set */
    bool leaving;
};

static MPIU_Pool keyval_pool = MPIU_POOL(Keyval, MPI_KEYVAL_INVALID, 0);

/* Keys */

/* Where the value of a communicator's predefined attribute is, or NULL for any other key. */
static int *predefined_value(int key)
{
    static int tag_ub = INT32_MAX, host = MPI_PROC_NULL, io = MPI_ANY_SOURCE, wtime_is_global = 0;
    switch (key) {
    case MPI_TAG_UB:
        return &tag_ub;
    case MPI_HOST:
        return &host;
    case MPI_IO:
        return &io;
    case MPI_WTIME_IS_GLOBAL:
        return &wtime_is_global;
    case MPI_LASTUSEDCODE:
        return &MPIR_last_used_class;
    case MPI_APPNUM:
        return &MPIU_job.appnum;
    case MPI_UNIVERSE_SIZE:
        return &MPIU_job.universe_size;
    default:
        return NULL;
    }
}

static int bad_key(int key, const char *problem)
{
    return MPIR_Error(MPI_ERR_KEYVAL, "keyval is 0x%x, which %s", (unsigned)key, problem);
}

static int find_keyval(int key, MPIR_Owner_kind kind, Keyval **out)
{
    Keyval *keyval = MPIU_pool_find(&keyval_pool, key);
    if (key == MPI_KEYVAL_INVALID)
        return MPIR_Error(MPI_ERR_KEYVAL, "keyval is MPI_KEYVAL_INVALID");
    if (!keyval)
        return bad_key(key,
                       predefined_value(key) ? "is predefined" : "is no key, or has been freed");
    if (keyval->kind != kind)
        return MPIR_Error(MPI_ERR_KEYVAL, "keyval is 0x%x, which was made for a %s, not a %s",
                          (unsigned)key, MPIR_owner_noun(keyval->kind), MPIR_owner_noun(kind));
    *out = keyval;
    return MPI_SUCCESS;
}

static void release_keyval(Keyval *keyval)
{
    if (MPIU_object_drop(&keyval->object))
        MPIU_pool_put(&keyval_pool, &keyval->object);
}

static int create_keyval(MPIR_Owner_kind kind, MPIR_Callback *copy, MPIR_Callback *erase, int *key,
                         void *state, const MPIR_Dialect *dialect)
{
    Keyval *keyval = MPIU_pool_take(&keyval_pool);
    if (!keyval)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for another attribute key");
    dialect = MPIR_dialect_take((intptr_t)copy, dialect);
    *keyval = (Keyval){keyval->object, kind, copy, erase, state, dialect};
    *key = MPIU_handle_give(&keyval->object);
    return MPI_SUCCESS;
}

static int free_keyval(int *key, MPIR_Owner_kind kind)
{
    Keyval *keyval;
    MPIR_TRY(find_keyval(*key, kind, &keyval));
    /* A delete callback that frees its own key does so once for each attribute. */
    if (keyval->object.user_refs) {
        keyval->object.user_refs = 0;
        release_keyval(keyval);
    }
    *key = MPI_KEYVAL_INVALID;
    return MPI_SUCCESS;
}

/* Lists */

/* The newest attribute that is not leaving, with this key unless that is NULL. */
static MPIR_Attribute *find_staying(MPIR_Attribute *list, const Keyval *keyval)
{
    while (list && (list->leaving || (keyval && list->keyval != keyval)))
        list = list->next;
    return list;
}

static int integer_size(const MPIR_Dialect *dialect)
{
    return dialect ? dialect->integer_size : 0;
}

/* Fortran reads any value as an integer. C reads an integer from Fortran through a pointer. */
static void *value_for(const MPIR_Dialect *reader, MPIR_Attribute *attribute)
{
    bool by_pointer = integer_size(attribute->dialect) && !integer_size(reader);
    return by_pointer ? &attribute->integer : attribute->value;
}

static int add(MPIR_Attribute **list, Keyval *keyval, void *value, const MPIR_Dialect *dialect)
{
    MPIR_Attribute *attribute = malloc(sizeof *attribute);
    if (!attribute)
        return MPIR_Error(MPI_ERR_NO_MEM, "no memory for another attribute");
    *attribute = (MPIR_Attribute){.keyval = keyval, .value = value, .dialect = dialect};
    if (integer_size(dialect) == sizeof(MPI_Fint))
        attribute->integer.narrow = (MPI_Fint)(MPI_Aint)value;
    else
        attribute->integer.wide = (MPI_Aint)value;
    MPIU_object_hold(&keyval->object);
    DL_PREPEND(*list, attribute);
    return MPI_SUCCESS;
}

static void discard(MPIR_Attribute **list, MPIR_Attribute *attribute)
{
    DL_DELETE(*list, attribute);
    release_keyval(attribute->keyval);
    free(attribute);
}

/* Does nothing if `attribute` is NULL. */
static int erase(int owner, MPIR_Attribute **list, MPIR_Attribute *attribute)
{
    if (!attribute)
        return MPI_SUCCESS;
    const Keyval *keyval = attribute->keyval;
    if (keyval->erase) {
        attribute->leaving = true;
        void *value = value_for(keyval->dialect, attribute);
        MPID_unlock();
        int err = keyval->dialect->delete_attribute(keyval->erase, owner, keyval->object.handle,
                                                    value, keyval->state);
        MPID_lock();
        attribute->leaving = false;
        MPIR_TRY(err);
    }
    discard(list, attribute);
    return MPI_SUCCESS;
}

int MPIR_attributes_delete(int owner, MPIR_Attribute **list)
{
    for (MPIR_Attribute *newest; (newest = find_staying(*list, NULL));)
        MPIR_TRY(erase(owner, list, newest));
    return MPI_SUCCESS;
}

void MPIR_attributes_discard(MPIR_Attribute **list)
{
    while (*list)
        discard(list, *list);
}

static int copy_one(int owner, MPIR_Attribute *from, Keyval *keyval, MPIR_Attribute **to)
{
    MPIR_Attribute *attribute = find_staying(from, keyval);
    if (!attribute || !keyval->copy)
        return MPI_SUCCESS;

    const MPIR_Attribute original = *attribute;
    void *value = value_for(keyval->dialect, attribute), *copy = NULL;
    int keep = false;
    MPID_unlock();
    int err = keyval->dialect->copy_attribute(keyval->copy, owner, keyval->object.handle,
                                              keyval->state, value, &copy, &keep);
    MPID_lock();
    if (err || !keep)
        return err;
    /* A plain duplicate reads as its original does, and must not point into it. */
    return copy == value ? add(to, keyval, original.value, original.dialect)
                         : add(to, keyval, copy, keyval->dialect);
}

int MPIR_attributes_copy(int owner, MPIR_Attribute **from, MPIR_Attribute **to)
{
    /* Callbacks may change `from`, so walk a list of its keys. That one is oldest first. */
    MPIR_Attribute *keys = NULL;
    int err = MPI_SUCCESS;
    for (const MPIR_Attribute *each = *from; each && !err; each = each->next)
        if (!each->leaving)
            err = add(&keys, each->keyval, NULL, NULL);
    for (const MPIR_Attribute *each = keys; each && !err; each = each->next)
        err = copy_one(owner, *from, each->keyval, to);
    MPIR_attributes_discard(&keys);
    return err;
}

/* One attribute of one object */

typedef struct {
    MPIR_Owner_kind kind;
    int handle;
    MPIR_Attribute **list;
} Owner;

#define OWNER(kind, pointer) ((Owner){(kind), (pointer)->object.handle, &(pointer)->attributes})

static int set_attr(Owner owner, int key, void *value, const MPIR_Dialect *dialect)
{
    Keyval *keyval;
    MPIR_TRY(find_keyval(key, owner.kind, &keyval));
    dialect = MPIR_dialect_take(key, dialect);
    MPIU_object_hold(&keyval->object); /* the old value may be all that keeps it */
    int err = erase(owner.handle, owner.list, find_staying(*owner.list, keyval));
    if (!err)
        err = add(owner.list, keyval, value, dialect);
    release_keyval(keyval);
    return err;
}

static int get_attr(Owner owner, int key, void **value, int *flag)
{
    Keyval *keyval;
    MPIR_TRY(find_keyval(key, owner.kind, &keyval));
    MPIR_Attribute *attribute;
    DL_SEARCH_SCALAR(*owner.list, attribute, keyval, keyval);
    if (attribute)
        *value = value_for(MPIR_dialect_take(key, NULL), attribute);
    *flag = attribute != NULL;
    return MPI_SUCCESS;
}

static int delete_attr(Owner owner, int key)
{
    Keyval *keyval;
    MPIR_TRY(find_keyval(key, owner.kind, &keyval));
    return erase(owner.handle, owner.list, find_staying(*owner.list, keyval));
}

/* Communicators */

int MPIR_Comm_create_keyval(MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *erase,
                            int *keyval, void *state, const MPIR_Dialect *dialect)
{
    return create_keyval(MPIR_OWNER_COMM, (MPIR_Callback *)copy, (MPIR_Callback *)erase, keyval,
                         state, dialect);
}

int MPIR_Comm_free_keyval(int *keyval)
{
    return free_keyval(keyval, MPIR_OWNER_COMM);
}

int MPIR_Comm_set_attr(MPIR_Comm *comm, int keyval, void *value, const MPIR_Dialect *dialect)
{
    return set_attr(OWNER(MPIR_OWNER_COMM, comm), keyval, value, dialect);
}

/* Programs ask any communicator for the predefined attributes, not only MPI_COMM_WORLD. */
int MPIR_Comm_get_attr(MPIR_Comm *comm, int keyval, void *value, int *flag)
{
    int *predefined = predefined_value(keyval);
    if (!predefined)
        return get_attr(OWNER(MPIR_OWNER_COMM, comm), keyval, value, flag);
    bool from_launcher = keyval == MPI_APPNUM || keyval == MPI_UNIVERSE_SIZE;
    *flag = !from_launcher || *predefined >= 0;
    if (*flag)
        *(int **)value = predefined;
    return MPI_SUCCESS;
}

int MPIR_Comm_delete_attr(MPIR_Comm *comm, int keyval)
{
    return delete_attr(OWNER(MPIR_OWNER_COMM, comm), keyval);
}

/* Datatypes */

int MPIR_Type_create_keyval(MPI_Type_copy_attr_function *copy, MPI_Type_delete_attr_function *erase,
                            int *keyval, void *state, const MPIR_Dialect *dialect)
{
    return create_keyval(MPIR_OWNER_DATATYPE, (MPIR_Callback *)copy, (MPIR_Callback *)erase, keyval,
                         state, dialect);
}

int MPIR_Type_free_keyval(int *keyval)
{
    return free_keyval(keyval, MPIR_OWNER_DATATYPE);
}

int MPIR_Type_set_attr(MPIR_Datatype *type, int keyval, void *value, const MPIR_Dialect *dialect)
{
    return set_attr(OWNER(MPIR_OWNER_DATATYPE, type), keyval, value, dialect);
}

int MPIR_Type_get_attr(MPIR_Datatype *type, int keyval, void *value, int *flag)
{
    return get_attr(OWNER(MPIR_OWNER_DATATYPE, type), keyval, value, flag);
}

int MPIR_Type_delete_attr(MPIR_Datatype *type, int keyval)
{
    return delete_attr(OWNER(MPIR_OWNER_DATATYPE, type), keyval);
}

/* Windows */

int MPIR_Win_create_keyval(MPI_Win_copy_attr_function *copy, MPI_Win_delete_attr_function *erase,
                           int *keyval, void *state, const MPIR_Dialect *dialect)
{
    return create_keyval(MPIR_OWNER_WIN, (MPIR_Callback *)copy, (MPIR_Callback *)erase, keyval,
                         state, dialect);
}

int MPIR_Win_free_keyval(int *keyval)
{
    return free_keyval(keyval, MPIR_OWNER_WIN);
}

int MPIR_Win_set_attr(MPIR_Win *win, int keyval, void *value, const MPIR_Dialect *dialect)
{
    return set_attr(OWNER(MPIR_OWNER_WIN, win), keyval, value, dialect);
}

int MPIR_Win_get_attr(MPIR_Win *win, int keyval, void *value, int *flag)
{
    *flag = MPIR_Win_predefined_attr(win, keyval, value);
    return *flag ? MPI_SUCCESS : get_attr(OWNER(MPIR_OWNER_WIN, win), keyval, value, flag);
}

int MPIR_Win_delete_attr(MPIR_Win *win, int keyval)
{
    return delete_attr(OWNER(MPIR_OWNER_WIN, win), keyval);
}
