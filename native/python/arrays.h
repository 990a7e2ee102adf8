/* Arrays that are lent to the caller, and come round again once it has let go of them. */
#pragma once

#include "python/records.h"

#define NW_LOAN_MEMBERS(X, T)                                                            \
    X(T, views)      /* a dict of the arrays, of which the caller gets a copy */         \
    X(T, owners)     /* the arrays under the views, or None if they are always reused */ \
    X(T, references) /* to the owners in all, while the caller has nothing of them */    \
    X(T, target)     /* the ArraySet */                                                  \
    X(T, address)    /* of its nw_arrays */

typedef struct {
    PyObject_HEAD NW_LOAN_MEMBERS(NW_FIELD_OF, )
} nw_loan;

bool nw_add_loan_type(PyObject *module);

/* Returns a new reference to one from the list, or NULL if the caller still has some array of each.
 * Its views are as new, whatever the caller did to them. */
nw_loan *nw_free_loan(PyObject *loans);

/* The memory of a NumPy array. */
void *nw_data_of(PyObject *array);
/* That of `array` if it is contiguous, with the type, dtype and shape of `like`, or NULL. */
const void *nw_data_like(PyObject *like, PyObject *array);
/* Describes the caller's dict of arrays, which must be like the loan's but for gaps between their
 * rows. False if they may be anything else, or may overlap. */
bool nw_describe_like(const nw_loan *like, PyObject *arrays, nw_arrays *described);
