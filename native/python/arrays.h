/* Arrays that come round again once the caller has let go of them. */
#pragma once

#include <Python.h>

/* A set is this tuple, which FreshArrays makes. The caller gets the dict of views, in a copy. */
enum { NW_SET_OWNERS, NW_SET_VIEWS, NW_SET_REFERENCES_WHEN_FREE, NW_SET_TARGET, NW_SET_ADDRESS };

/* Borrows a set from the list, or returns NULL if the caller still has some array of each. Its
 * views are as new, whatever the caller did to them. */
PyObject *nw_free_array_set(PyObject *sets);
