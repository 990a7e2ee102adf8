/* Python's header, mended so that a build on any Python runs on 3.10 and later. It comes first on
 * the include path, so our code, cffi's and NumPy's all get it. */
#pragma once
#pragma GCC system_header

/* From 3.13 the headers call the plain names, which before 3.13 refuse a format with '#'. */
#pragma redefine_extname PyArg_Parse _PyArg_Parse_SizeT
#pragma redefine_extname PyArg_ParseTuple _PyArg_ParseTuple_SizeT
#pragma redefine_extname PyArg_ParseTupleAndKeywords _PyArg_ParseTupleAndKeywords_SizeT
#pragma redefine_extname PyObject_CallFunction _PyObject_CallFunction_SizeT
#pragma redefine_extname PyObject_CallMethod _PyObject_CallMethod_SizeT
#pragma redefine_extname Py_BuildValue _Py_BuildValue_SizeT

#include_next <Python.h>

/* From 3.12 these add no reference, because the objects are immortal. On 3.11 they then die. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)
