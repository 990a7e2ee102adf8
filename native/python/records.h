/* Types with named members, by which Python hands its objects to the code here. Python makes one
 * from keywords, and a member that it leaves out is None. */
#pragma once

#include <Python.h>
#include <structmember.h>

#include "base/core.h"

/* For lists of members: a field of the struct, and its entry in the table of the struct `type`. */
#define NW_FIELD_OF(type, name) PyObject *name;
#define NW_MEMBER_OF(type, name) {#name, T_OBJECT_EX, offsetof(type, name), 0, NULL},

/* Adds such a type to the module, as the last part of `name`. */
bool nw_add_record_type(PyObject *module, const char *name, int size, PyMemberDef *members,
                        PyMethodDef *methods);
