#include "python/arrays.h"

#include <string.h>

/* Only the layout of an array, which NumPy 1 and 2 share. Nothing here calls its C API. */
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/ndarraytypes.h>

/* Whatever is made from a view refers to that view or to the array that owns the memory. */
static bool is_free(const nw_loan *loan) {
    PyObject *view;
    Py_ssize_t references = 0;
    for (Py_ssize_t at = 0, k = 0; PyDict_Next(loan->views, &at, NULL, &view);) {
        if (Py_REFCNT(view) != 1)
            return false;
        references += Py_REFCNT(PyTuple_GetItem(loan->owners, k++)) + 1; /* sys.getrefcount's own */
    }
    return references == PyLong_AsSsize_t(loan->references);
}

static bool is_as_new(const PyArrayObject_fields *view, const PyArrayObject_fields *owner) {
    bool same = view->data == owner->data && view->descr == owner->descr && view->nd == owner->nd &&
                (view->flags | NPY_ARRAY_OWNDATA) == owner->flags && !view->weakreflist;
    for (int i = 0; same && i < view->nd; i++)
        same = view->dimensions[i] == owner->dimensions[i] && view->strides[i] == owner->strides[i];
    return same;
}

static bool renew_views(const nw_loan *loan) {
    PyObject *views = loan->views, *key, *view;
    for (Py_ssize_t at = 0, k = 0; PyDict_Next(views, &at, &key, &view); k++) {
        PyObject *owner = PyTuple_GetItem(loan->owners, k);
        if (is_as_new((const void *)view, (const void *)owner))
            continue;
        PyObject *fresh = PyObject_CallMethod(owner, "view", NULL);
        bool replaced = fresh && !PyDict_SetItem(views, key, fresh);
        Py_XDECREF(fresh);
        if (!replaced) {
            PyErr_Clear(); /* making a new loan will raise it again */
            return false;
        }
    }
    return true;
}

nw_loan *nw_free_loan(PyObject *loans) {
    for (Py_ssize_t i = 0; i < PyList_Size(loans); i++) {
        nw_loan *loan = (nw_loan *)PyList_GetItem(loans, i);
        if (loan->owners == Py_None || (is_free(loan) && renew_views(loan)))
            return (nw_loan *)Py_NewRef((PyObject *)loan);
    }
    return NULL;
}

bool nw_add_loan_type(PyObject *module) {
    static PyMemberDef members[] = {NW_LOAN_MEMBERS(NW_MEMBER_OF, nw_loan){0}};
    static PyMethodDef methods[] = {{0}};
    return nw_add_record_type(module, "nlewrap._steps.Loan", sizeof(nw_loan), members, methods);
}

void *nw_data_of(PyObject *array) { return ((PyArrayObject_fields *)array)->data; }

const void *nw_data_like(PyObject *like, PyObject *array) {
    const PyArrayObject_fields *row = (const void *)array, *model = (const void *)like;
    bool fits = Py_TYPE(array) == Py_TYPE(like) && row->descr == model->descr &&
                row->nd == model->nd &&
                !memcmp(row->dimensions, model->dimensions, model->nd * sizeof *row->dimensions) &&
                (row->flags & NPY_ARRAY_CARRAY_RO) == NPY_ARRAY_CARRAY_RO;
    return fits ? row->data : NULL;
}

/* The bytes of a row, if `given` has rows like those of `model`, in order. Otherwise 0. */
static npy_intp size_of_rows(const PyArrayObject_fields *given, const PyArrayObject_fields *model) {
    int needed = NPY_ARRAY_WRITEABLE | NPY_ARRAY_ALIGNED;
    bool fits = Py_TYPE((PyObject *)given) == Py_TYPE((PyObject *)model) &&
                given->descr == model->descr && given->nd == model->nd &&
                (given->flags & needed) == needed && given->strides[0] >= model->strides[0];
    for (int i = 0; fits && i < given->nd; i++)
        fits = given->dimensions[i] == model->dimensions[i] &&
               (!i || given->strides[i] == model->strides[i]);
    return fits ? model->strides[0] : 0;
}

bool nw_describe_like(const nw_loan *like, PyObject *arrays, nw_arrays *described) {
    if (like->owners == Py_None || !PyDict_CheckExact(arrays) ||
        PyDict_Size(arrays) != PyDict_Size(like->views))
        return false;
    const nw_arrays *own = PyLong_AsVoidPtr(like->address);
    const char *starts[2 * NW_COUNT(own->whole)], *ends[NW_COUNT(starts)];
    *described = *own;
    PyObject *key;
    for (Py_ssize_t at = 0, k = 0; PyDict_Next(like->views, &at, &key, NULL); k++) {
        const PyArrayObject_fields *given = (const void *)PyDict_GetItem(arrays, key),
                                   *model = (const void *)PyTuple_GetItem(like->owners, k);
        npy_intp size = given ? size_of_rows(given, model) : 0;
        if (!size)
            return false;
        starts[k] = given->data;
        ends[k] = given->data + (given->dimensions[0] - 1) * given->strides[0] + size;
        for (Py_ssize_t other = 0; other < k; other++)
            if (starts[k] < ends[other] && starts[other] < ends[k])
                return false;
        NW_EACH_BIT (field, own->wholes)
            if (own->whole[field] == model->data) {
                described->whole[field] = given->data;
                described->whole_gaps[field] = given->strides[0] - size;
            }
        NW_EACH_BIT (field, own->crops)
            if (own->cropped[field] == model->data) {
                described->cropped[field] = given->data;
                described->crop_gaps[field] = given->strides[0] - size;
            }
    }
    return true;
}
