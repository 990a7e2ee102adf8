#include "python/arrays.h"

#include <stdbool.h>

/* Only the layout of an array, which NumPy 1 and 2 share. Nothing here calls its C API. */
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/ndarraytypes.h>

/* Whatever is made from a view refers to that view or to the array that owns the memory. */
static bool is_free(PyObject *set) {
    PyObject *owners = PyTuple_GetItem(set, NW_SET_OWNERS), *view;
    Py_ssize_t references = 0;
    for (Py_ssize_t at = 0, k = 0;
         PyDict_Next(PyTuple_GetItem(set, NW_SET_VIEWS), &at, NULL, &view);) {
        if (Py_REFCNT(view) != 1)
            return false;
        references += Py_REFCNT(PyTuple_GetItem(owners, k++)) + 1; /* sys.getrefcount's own */
    }
    return references == PyLong_AsSsize_t(PyTuple_GetItem(set, NW_SET_REFERENCES_WHEN_FREE));
}

static bool is_as_new(const PyArrayObject_fields *view, const PyArrayObject_fields *owner) {
    bool same = view->data == owner->data && view->descr == owner->descr && view->nd == owner->nd &&
                (view->flags | NPY_ARRAY_OWNDATA) == owner->flags && !view->weakreflist;
    for (int i = 0; same && i < view->nd; i++)
        same = view->dimensions[i] == owner->dimensions[i] && view->strides[i] == owner->strides[i];
    return same;
}

static bool renew_views(PyObject *set) {
    PyObject *owners = PyTuple_GetItem(set, NW_SET_OWNERS), *key, *view;
    PyObject *views = PyTuple_GetItem(set, NW_SET_VIEWS);
    for (Py_ssize_t at = 0, k = 0; PyDict_Next(views, &at, &key, &view); k++) {
        PyObject *owner = PyTuple_GetItem(owners, k);
        if (is_as_new((const void *)view, (const void *)owner))
            continue;
        PyObject *fresh = PyObject_CallMethod(owner, "view", NULL);
        bool replaced = fresh && !PyDict_SetItem(views, key, fresh);
        Py_XDECREF(fresh);
        if (!replaced) {
            PyErr_Clear(); /* making a new set will raise it again */
            return false;
        }
    }
    return true;
}

PyObject *nw_free_array_set(PyObject *sets) {
    for (Py_ssize_t i = 0; i < PyList_Size(sets); i++) {
        PyObject *set = PyList_GetItem(sets, i);
        if (is_free(set) && renew_views(set))
            return set;
    }
    return NULL;
}
