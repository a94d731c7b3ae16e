/* tool.h - the tool information interface, MPI_T. It works whether or not MPI is running.
 *
 * Its calls give bare MPI_T_ERR_ classes. An output that describes something may be NULL.
 */
#pragma once

#include "mpir/datatype.h"
#include "mpir/dialect.h"
#include "mpir/info.h"

/* Whether MPI_T_init_thread has been called more often than MPI_T_finalize. */
bool MPIR_T_is_active(void);

int MPIR_T_init_thread(int required, int *provided);
int MPIR_T_finalize(void);
int MPIR_T_enum_get_info(MPI_T_enum enumeration, int *num, char *name, int *name_len);
int MPIR_T_enum_get_item(MPI_T_enum enumeration, int index, int *value, char *name, int *name_len);

int MPIR_T_category_changed(int *update_number);
int MPIR_T_category_get_num(int *num);
int MPIR_T_category_get_index(const char *name, int *index);
int MPIR_T_category_get_info(int index, char *name, int *name_len, char *desc, int *desc_len,
                             int *num_cvars, int *num_pvars, int *num_categories);
int MPIR_T_category_get_num_events(int index, int *num_events);
int MPIR_T_category_get_categories(int index, int len, int indices[]);
int MPIR_T_category_get_cvars(int index, int len, int indices[]);
int MPIR_T_category_get_pvars(int index, int len, int indices[]);
int MPIR_T_category_get_events(int index, int len, int indices[]);

int MPIR_T_cvar_get_num(int *num);
int MPIR_T_cvar_get_index(const char *name, int *index);
int MPIR_T_cvar_get_info(int index, char *name, int *name_len, int *verbosity,
                         MPIR_Datatype **datatype, MPI_T_enum *enumeration, char *desc,
                         int *desc_len, int *bind, int *scope);
int MPIR_T_cvar_handle_alloc(int index, void *object, MPI_T_cvar_handle *handle, int *count);
int MPIR_T_cvar_handle_free(MPI_T_cvar_handle *handle);
int MPIR_T_cvar_read(MPI_T_cvar_handle handle, void *buf);
int MPIR_T_cvar_write(MPI_T_cvar_handle handle, const void *buf);

int MPIR_T_pvar_get_num(int *num);
int MPIR_T_pvar_get_index(const char *name, int var_class, int *index);
int MPIR_T_pvar_get_info(int index, char *name, int *name_len, int *verbosity, int *var_class,
                         MPIR_Datatype **datatype, MPI_T_enum *enumeration, char *desc,
                         int *desc_len, int *bind, int *readonly, int *continuous, int *atomic);
int MPIR_T_pvar_session_create(MPI_T_pvar_session *session);
int MPIR_T_pvar_session_free(MPI_T_pvar_session *session);
int MPIR_T_pvar_handle_alloc(MPI_T_pvar_session session, int index, void *object,
                             MPI_T_pvar_handle *handle, int *count);
int MPIR_T_pvar_handle_free(MPI_T_pvar_session session, MPI_T_pvar_handle *handle);
int MPIR_T_pvar_start(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int MPIR_T_pvar_stop(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int MPIR_T_pvar_reset(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int MPIR_T_pvar_read(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf);
int MPIR_T_pvar_readreset(MPI_T_pvar_session session, MPI_T_pvar_handle handle, void *buf);
int MPIR_T_pvar_write(MPI_T_pvar_session session, MPI_T_pvar_handle handle, const void *buf);

int MPIR_T_source_get_num(int *num);
int MPIR_T_source_get_info(int index, char *name, int *name_len, char *desc, int *desc_len,
                           MPI_T_source_order *ordering, MPI_Count *ticks_per_second,
                           MPI_Count *max_ticks, MPIR_Info **info);
int MPIR_T_source_get_timestamp(int index, MPI_Count *timestamp);

int MPIR_T_event_get_num(int *num);
int MPIR_T_event_get_index(const char *name, int *index);
int MPIR_T_event_get_info(int index, char *name, int *name_len, int *verbosity,
                          MPIR_Datatype *datatypes[], MPI_Aint displacements[], int *num_elements,
                          MPI_T_enum *enumeration, MPIR_Info **info, char *desc, int *desc_len,
                          int *bind);
int MPIR_T_event_handle_alloc(int index, void *object, MPIR_Info *info,
                              MPI_T_event_registration *registration, const MPIR_Dialect *dialect);
int MPIR_T_event_handle_free(MPI_T_event_registration registration, void *user_data,
                             MPI_T_event_free_cb_function *function);
int MPIR_T_event_handle_get_info(MPI_T_event_registration registration, MPIR_Info **info);
int MPIR_T_event_handle_set_info(MPI_T_event_registration registration, MPIR_Info *info);
int MPIR_T_event_register_callback(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                   MPIR_Info *info, void *user_data,
                                   MPI_T_event_cb_function *function);
int MPIR_T_event_callback_get_info(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                   MPIR_Info **info);
int MPIR_T_event_callback_set_info(MPI_T_event_registration registration, MPI_T_cb_safety safety,
                                   MPIR_Info *info);
int MPIR_T_event_set_dropped_handler(MPI_T_event_registration registration,
                                     MPI_T_event_dropped_cb_function *function);
int MPIR_T_event_read(MPI_T_event_instance event, int element, void *buffer);
int MPIR_T_event_copy(MPI_T_event_instance event, void *buffer);
int MPIR_T_event_get_source(MPI_T_event_instance event, int *source);
int MPIR_T_event_get_timestamp(MPI_T_event_instance event, MPI_Count *timestamp);
