/* The module of steppers, and their method for one env. It is a second module in the cffi
 * extension's file, since cffi can't handle Python objects. */
#include "python/stepper.h"

struct nw_names nw_names;

/* ---- One env ---- */

/* Takes over `value`, which may be NULL after an error. */
static bool replace(PyObject *info, PyObject *key, PyObject *value) {
    bool done = value && (!PyDict_GetItem(info, key) || !PyDict_SetItem(info, key, value));
    Py_XDECREF(value);
    return done;
}

static PyObject *value_of(nw_stepper *self, PyObject *key, bool is_bool, int64_t number) {
    PyObject *value = is_bool ? PyBool_FromLong(number) : PyLong_FromLongLong(number);
    if (!value || (key != nw_names.end_status && key != nw_names.stopped))
        return value;
    PyObject *status =
        PyObject_GetItem(key == nw_names.stopped ? self->stops : self->statuses, value);
    Py_DECREF(value);
    return status;
}

/* Most steps change few of its values, and copying a dict is quicker than setting them. */
static PyObject *info_of(nw_stepper *self, const nw_result *result) {
    bool done = true;
#define X(name)                                                         \
    if (done && (!self->has_shown || self->shown.name != result->name)) \
        done = replace(                                                 \
            self->info, nw_names.name,                                  \
            value_of(self, nw_names.name, sizeof result->name == sizeof(bool), result->name));
    STEP_KEYS(X)
    if (self->keys == Py_None) {
        COMMAND_INFO_KEYS(X)
    }
#undef X
    self->shown = *result;
    self->has_shown = done;
    return done ? PyDict_Copy(self->info) : NULL;
}

static PyObject *play(nw_stepper *self, const nw_action *action, const nw_loan *frames,
                      PyObject *finish) {
    nw_env *env = PyLong_AsVoidPtr(self->address);
    const nw_arrays *arrays = PyLong_AsVoidPtr(frames->address);
    PyThreadState *thread = PyEval_SaveThread();
    nw_status status = nw_env_step(env, action, arrays);
    PyEval_RestoreThread(thread);
    if (status != NW_OK && status != NW_FAULT)
        return nw_nothing();
    const nw_result *result = &env->episode.result;
    PyObject *obs = PyDict_Copy(frames->views);
    if (obs && (result->terminated || result->truncated))
        return PyObject_CallFunction(finish, "(N)", obs);
    PyObject *info = info_of(self, result), *reward = PyFloat_FromDouble(result->reward);
    PyObject *step =
        obs && info && reward ? PyTuple_Pack(5, obs, reward, Py_False, Py_False, info) : NULL;
    Py_XDECREF(obs);
    Py_XDECREF(info);
    Py_XDECREF(reward);
    return step;
}

/* Returns false if it is not of the usual kind, or is out of range. */
static bool read_action(nw_stepper *self, PyObject *given, nw_action *action) {
    if (self->keys == Py_None) {
        const int64_t *parts = nw_data_like(self->actions, given);
        return parts && nw_command_code(parts, &action->code);
    }
    PyObject *address = PyDict_GetItem(self->keys, given);
    if (address)
        *action = *(const nw_action *)PyLong_AsVoidPtr(address);
    return address;
}

/* step(action, finish) returns what Gymnasium's does, or at an episode's end `finish(obs)`. */
static PyObject *step(nw_stepper *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)count;
    nw_action action = {0};
    if (!read_action(self, arguments[0], &action) || !nw_claim(self))
        return nw_nothing();
    nw_loan *frames = nw_free_loan(self->frames);
    PyObject *result = frames ? play(self, &action, frames, arguments[1]) : nw_nothing();
    Py_XDECREF((PyObject *)frames);
    PyDict_Clear(self->claim);
    return result;
}

/* ---- The module ---- */

static PyObject *free_loan(PyObject *module, PyObject *loans) {
    (void)module;
    PyObject *loan = (PyObject *)nw_free_loan(loans);
    return loan ? loan : nw_nothing();
}

PyMODINIT_FUNC PyInit__steps(void) {
    static PyMemberDef members[] = {MEMBERS(NW_MEMBER_OF, nw_stepper){0}};
    static PyMethodDef methods[] = {
        {"step", (PyCFunction)(void (*)(void))step, METH_FASTCALL, NULL},
        {"step_all", (PyCFunction)(void (*)(void))nw_step_all, METH_FASTCALL, NULL},
        {"send", (PyCFunction)(void (*)(void))nw_send_some, METH_FASTCALL, NULL},
        {"receive", (PyCFunction)(void (*)(void))nw_receive_tray, METH_FASTCALL, NULL},
        {0},
    };
    static PyMethodDef functions[] = {{"free_loan", free_loan, METH_O, NULL}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nlewrap._steps",
                                     .m_size = -1, .m_methods = functions};
#define X(name)                                                             \
    if (!(nw_names.name = PyUnicode_InternFromString(#name)) ||             \
        !(nw_names.mask_of_##name = PyUnicode_InternFromString("_" #name))) \
        return NULL;
    NAMES(X)
#undef X
    PyObject *module =
        (nw_names.claim_key = PyLong_FromLong(0)) ? PyModule_Create(&definition) : NULL;
#define X(name) #name " "
    if (module && (PyModule_AddStringConstant(module, "STEP_KEYS", STEP_KEYS(X)) ||
                   PyModule_AddStringConstant(module, "COMMAND_INFO_KEYS", COMMAND_INFO_KEYS(X)) ||
                   !nw_add_loan_type(module) ||
                   !nw_add_record_type(module, "nlewrap._steps.Stepper", sizeof(nw_stepper),
                                       members, methods)))
        Py_CLEAR(module);
    return module;
}
