#include "python/records.h"

static PyObject **slot_of(PyObject *record, const PyMemberDef *member) {
    return (PyObject **)((char *)record + member->offset);
}

static PyObject *make(PyTypeObject *type, PyObject *positional, PyObject *named) {
    (void)positional;
    PyObject *record = PyType_GenericAlloc(type, 0);
    for (PyMemberDef *member = PyType_GetSlot(type, Py_tp_members); record && member->name;
         member++) {
        PyObject *given = named ? PyDict_GetItemString(named, member->name) : NULL;
        *slot_of(record, member) = Py_NewRef(given ? given : Py_None);
    }
    return record;
}

static void destroy(PyObject *record) {
    PyTypeObject *type = Py_TYPE(record);
    for (PyMemberDef *member = PyType_GetSlot(type, Py_tp_members); member->name; member++)
        Py_XDECREF(*slot_of(record, member));
    PyObject_Free(record);
    Py_DECREF(type);
}

bool nw_add_record_type(PyObject *module, const char *name, int size, PyMemberDef *members,
                        PyMethodDef *methods) {
    PyType_Slot slots[] = {{Py_tp_new, make},
                           {Py_tp_dealloc, destroy},
                           {Py_tp_members, members},
                           {Py_tp_methods, methods},
                           {0}};
    PyObject *type = PyType_FromSpec(&(PyType_Spec){name, size, 0, Py_TPFLAGS_DEFAULT, slots});
    bool added = type && !PyModule_AddType(module, (PyTypeObject *)type);
    Py_XDECREF(type);
    return added;
}
