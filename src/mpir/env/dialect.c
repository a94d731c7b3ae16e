/* dialect.c - the dialect that another language's binding has lent to a thread's C call. */
#include "mpir/dialect.h"

static thread_local struct {
    const MPIR_Dialect *dialect;
    intptr_t subject;
} loan;

void MPIR_dialect_lend(const MPIR_Dialect *dialect, intptr_t subject)
{
    loan.dialect = dialect;
    loan.subject = subject;
}

const MPIR_Dialect *MPIR_dialect_take(intptr_t subject, const MPIR_Dialect *own)
{
    const MPIR_Dialect *lent = loan.dialect;
    if (!lent || loan.subject != subject)
        return own;
    loan.dialect = NULL; /* callbacks that the call runs may be in any language */
    return lent;
}
