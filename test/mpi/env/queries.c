/* Time, versions, names, memory, addresses, conversions and the ABI's queries. */
// ranks: 1
#include "../binding/rejects.h"

#include <mpix.h>

static bool says(MPI_Info info, const char *key, const char *expected)
{
    char value[16];
    int found;
    MPI_Info_get(info, key, sizeof value - 1, value, &found);
    return found && strcmp(value, expected) == 0;
}

static void versions(void)
{
    int major, minor, length;
    MPI_Get_version(&major, &minor);
    EXPECT(major == 5 && minor == 0);
    MPI_Abi_get_version(&major, &minor);
    EXPECT(major == -1 && minor == -1);

    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &length);
    EXPECT(length == (int)strlen(text) && strstr(text, "Meridian MPI " MERIDIAN_MPI_VERSION));

    MPI_Info info;
    MPI_Abi_get_info(&info);
    EXPECT(says(info, "mpi_count_size", "8"));
    MPI_Info_free(&info);
    MPI_Abi_get_fortran_info(&info);
    EXPECT(says(info, "mpi_integer_size", "4") && says(info, "mpi_real8_supported", "true"));
    MPI_Info_free(&info);

    int16_t yes = -1, no = -1;
    int is_set;
    MPI_Abi_get_fortran_booleans(2, &yes, &no, &is_set);
    EXPECT(is_set && yes == 1 && no == 0);
}

static void machine(void)
{
    double start = MPI_Wtime();
    usleep(20000);
    double elapsed = MPI_Wtime() - start;
    EXPECT(elapsed >= 0.02 && elapsed < 19 && MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);

    char name[MPI_MAX_PROCESSOR_NAME], host[MPI_MAX_PROCESSOR_NAME];
    int length, supported;
    MPI_Get_processor_name(name, &length);
    gethostname(host, sizeof host);
    EXPECT(strcmp(name, host) == 0 && length == (int)strlen(host));

    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &supported);
    EXPECT(!supported && !MPIX_Query_cuda_support());
    REJECTS(MPIX_GPU_query_support(3, &supported), MPI_ERR_ARG, "gpu_type is 3");
}

static void memory(void)
{
    MPI_Info info;
    char *block;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    MPI_Alloc_mem(100, info, &block);
    EXPECT_EQ((uintptr_t)block % 65536, 0);
    memset(block, 1, 100);

    MPI_Aint first, last;
    MPI_Get_address(block, &first);
    MPI_Address(block + 99, &last);
    EXPECT(MPI_Aint_diff(first, last) == -99 && MPI_Aint_add(first, 99) == last);
    MPI_Free_mem(block);

    MPI_Info_set(info, "mpi_minimum_memory_alignment", "48");
    REJECTS(MPI_Alloc_mem(1, info, &block), MPI_ERR_INFO_VALUE, "\"48\"");
    REJECTS(MPI_Alloc_mem(-1, MPI_INFO_NULL, &block), MPI_ERR_SIZE, "size is -1");
    MPI_Info_free(&info);
}

static void conversions(void)
{
    EXPECT_EQ(MPI_Comm_f2c(MPI_Comm_c2f(MPI_COMM_SELF)), MPI_COMM_SELF);
    EXPECT_EQ(MPI_Type_fromint(MPI_Type_toint(MPI_DOUBLE_INT)), MPI_DOUBLE_INT);
    EXPECT(MPI_File_f2c(MPI_File_c2f(MPI_FILE_NULL)) == MPI_FILE_NULL);

    MPI_Status status = {.MPI_SOURCE = 3, .MPI_TAG = 4, .MPI_ERROR = 5}, back;
    MPI_Status_set_elements_c(&status, MPI_BYTE, 1LL << 33);
    MPI_Fint array[MPI_F_STATUS_SIZE];
    MPI_F08_status f08;
    MPI_Status_c2f(&status, array);
    EXPECT(array[MPI_F_SOURCE] == 3 && array[MPI_F_TAG] == 4 && array[MPI_F_ERROR] == 5);
    MPI_Status_f2f08(array, &f08);
    EXPECT_EQ(f08.MPI_TAG, 4);
    MPI_Status_f082c(&f08, &back);
    MPI_Count count;
    MPI_Get_count_c(&back, MPI_BYTE, &count);
    EXPECT_EQ(count, 1LL << 33);
    REJECTS(MPI_Status_f2c(array, MPI_STATUS_IGNORE), MPI_ERR_ARG, "MPI_STATUS_IGNORE");
    REJECTS(MPI_Abi_set_fortran_booleans(4, array, array), MPI_ERR_ABI, "already");
}

int main(void)
{
    versions();
    start_mpi_returning_errors();
    machine();
    memory();
    conversions();
    MPI_Finalize();
    versions();
}
