/* The usual step of an env or a vector env, without the interpreter.
 *
 * In Python, the work around a step costs half as much as the game does. This is the same work, for
 * the case that nothing is out of the ordinary. In any other it does nothing and returns None, and
 * the plain Python runs instead. It is a second module in the cffi extension's
 * file, since cffi can't handle Python objects. */
#include <Python.h>

#include "pool/queue.h"
#include "python/arrays.h"

#define NAMES(X) \
    X(view)      \
    X(dtype)     \
    X(ndim) X(tobytes) X(update) X(end_status) X(is_ascended) X(killer) X(score) X(depth) X(turns)

static struct {
#define X(name) PyObject *name;
    NAMES(X)
#undef X
} names;
static PyObject *claim_key;

/* Takes over `value`, which may be NULL after an error. */
static bool set_item(PyObject *dict, PyObject *key, PyObject *value) {
    bool done = value && !PyDict_SetItem(dict, key, value);
    Py_XDECREF(value);
    return done;
}

/* take(sets): FreshArrays.take, or None if no set is free. */
static PyObject *take(PyObject *module, PyObject *sets) {
    (void)module;
    PyObject *set = nw_free_array_set(sets);
    if (!set)
        Py_RETURN_NONE;
    Py_INCREF(set);
    PyObject *taken = Py_BuildValue("NO", PyDict_Copy(PyTuple_GetItem(set, NW_SET_VIEWS)),
                                    PyTuple_GetItem(set, NW_SET_TARGET));
    Py_DECREF(set);
    return taken;
}

/* Returns 1 if it is now claimed, 0 if another call has it, and -1 after an error. */
static int claim(PyObject *holder) {
    return PyDict_Size(holder) ? 0 : PyDict_SetItem(holder, claim_key, Py_None) ? -1 : 1;
}

/* ---- Steps ---- */

/* The start of the tuple that a Core or a Pool keeps ready. Holding the tuple keeps the native
 * object and its reused arrays alive. */
enum { NATIVE, CLAIM, FRESH_SETS, REUSED_SET, COMMON_COUNT };

/* A new reference to the set to write to and, in `obs`, the arrays for the caller. It is None if no
 * set is free, and NULL after an error. */
static PyObject *output_of(PyObject *ready, PyObject **obs) {
    PyObject *sets = PyTuple_GetItem(ready, FRESH_SETS);
    PyObject *set = sets == Py_None ? PyTuple_GetItem(ready, REUSED_SET) : nw_free_array_set(sets);
    if (!set)
        Py_RETURN_NONE;
    Py_INCREF(set);
    if (!(*obs = PyDict_Copy(PyTuple_GetItem(set, NW_SET_VIEWS))))
        Py_CLEAR(set);
    return set;
}

static void *address_in(PyObject *tuple, int index) {
    return PyLong_AsVoidPtr(PyTuple_GetItem(tuple, index));
}

/* Most steps change few of its values, and copying a dict is quicker than setting them. */
static struct {
    PyObject *dict, *status;
    int64_t score, depth, turns;
} last_info;

static bool show_number(PyObject *key, int64_t *shown, int64_t number) {
    if (*shown != number && !set_item(last_info.dict, key, PyLong_FromLongLong(number)))
        return false;
    *shown = number;
    return true;
}

static PyObject *running_info(const nw_result *result, PyObject *statuses) {
    _Static_assert(NW_RUNNING == 0, "the key of a claim is also that status");
    PyObject *status = PyDict_GetItem(statuses, claim_key);
    status = status ? status : claim_key;
    if (last_info.status != status && PyDict_SetItem(last_info.dict, names.end_status, status))
        return NULL;
    last_info.status = status;
    return show_number(names.score, &last_info.score, result->score) &&
                   show_number(names.depth, &last_info.depth, result->depth) &&
                   show_number(names.turns, &last_info.turns, result->turns)
               ? PyDict_Copy(last_info.dict)
               : NULL;
}

static PyObject *gymnasium_result(PyObject *obs, const nw_result *result, PyObject *statuses) {
    PyObject *info = running_info(result, statuses), *reward = PyFloat_FromDouble(result->reward);
    PyObject *step = info && reward ? PyTuple_Pack(5, obs, reward, Py_False, Py_False, info) : NULL;
    Py_XDECREF(info);
    Py_XDECREF(reward);
    return step;
}

static PyObject *claimed_step(PyObject *ready, int key, PyObject *statuses, PyObject *finish,
                              PyObject *owner) {
    PyObject *obs, *step, *set = output_of(ready, &obs);
    if (!set || set == Py_None)
        return set;
    nw_env *env = address_in(ready, NATIVE);
    const nw_arrays *arrays = address_in(set, NW_SET_ADDRESS);
    const nw_result *result = &env->episode.result;
    PyThreadState *thread = PyEval_SaveThread();
    nw_status status = nw_env_step(env, key, arrays, NULL);
    PyEval_RestoreThread(thread);
    if (status != NW_OK && status != NW_FAULT)
        step = Py_NewRef(Py_None);
    else if (result->end_status != NW_RUNNING || result->ascended)
        step = PyObject_CallFunctionObjArgs(finish, owner, obs, NULL);
    else if (statuses == Py_None)
        step = PyTuple_Pack(2, obs, Py_False);
    else
        step = gymnasium_result(obs, result, statuses);
    Py_DECREF(obs);
    Py_DECREF(set);
    return step;
}

/* step(ready, keys, action, statuses, finish, owner)
 *
 * Presses `keys[action]`. Returns what Gymnasium's step does, or with no `statuses` what Game's
 * does. If the step ends the episode, it returns `finish(owner, obs)`. */
static PyObject *step(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module, (void)count;
    PyObject *ready = arguments[0], *key = PyDict_GetItem(arguments[1], arguments[2]);
    if (ready == Py_None || !key)
        Py_RETURN_NONE;
    int byte = (int)PyLong_AsLong(key);
    int claimed = claim(PyTuple_GetItem(ready, CLAIM));
    if (claimed <= 0)
        return claimed ? NULL : Py_NewRef(Py_None);
    PyObject *result = claimed_step(ready, byte, arguments[3], arguments[4], arguments[5]);
    PyDict_Clear(PyTuple_GetItem(ready, CLAIM));
    return result;
}

/* ---- Batches ---- */

/* The rest of a Pool's tuple. A set of columns has an array for each member of nw_columns. */
enum { IN_USE = COMMON_COUNT, OUTCOMES, COLUMN_SETS, INFO_KEYS, MASK, INT64 };

/* The bytes of `actions`, or NULL unless they are a row of `count` int64. It leaves no error. */
static PyObject *action_bytes(PyObject *ready, PyObject *actions, int32_t count) {
    PyObject *dtype = NULL, *ndim = NULL, *bytes = NULL;
    if (Py_TYPE(actions) == Py_TYPE(PyTuple_GetItem(ready, MASK)) &&
        (dtype = PyObject_GetAttr(actions, names.dtype)) == PyTuple_GetItem(ready, INT64) &&
        (ndim = PyObject_GetAttr(actions, names.ndim)) && PyLong_AsLong(ndim) == 1 &&
        (bytes = PyObject_CallMethodObjArgs(actions, names.tobytes, NULL)) &&
        PyBytes_Size(bytes) != count * (Py_ssize_t)sizeof(int64_t))
        Py_CLEAR(bytes);
    Py_XDECREF(dtype);
    Py_XDECREF(ndim);
    PyErr_Clear();
    return bytes;
}

static void fill_columns(const nw_columns *columns, const nw_outcome *outcomes, int32_t count) {
    for (int32_t row = 0; row < count; row++) {
        const nw_result *result = &outcomes[row].result;
        columns->reward[row] = result->reward;
        columns->terminated[row] = result->terminated;
        columns->truncated[row] = result->truncated;
        columns->end_status[row] = result->end_status;
        columns->ascended[row] = result->ascended;
        columns->score[row] = result->score;
        columns->depth[row] = result->depth;
        columns->turns[row] = result->turns;
    }
}

/* INFO_KEYS has each key and then its mask's, in the order of the columns after the first three. */
static PyObject *batch_result(PyObject *ready, PyObject *obs, PyObject *columns) {
    PyObject *keys = PyTuple_GetItem(ready, INFO_KEYS), *key, *first[3], *column;
    PyObject *info = PyDict_Copy(keys);
    PyObject *mask = PyObject_CallMethodObjArgs(PyTuple_GetItem(ready, MASK), names.view, NULL);
    Py_ssize_t next_column = 0;
    for (size_t i = 0; i < NW_COUNT(first); i++)
        PyDict_Next(columns, &next_column, NULL, &first[i]);
    bool done = info && mask;
    for (Py_ssize_t at = 0, k = 0; done && PyDict_Next(keys, &at, &key, NULL); k++)
        done = k % 2 ? !PyDict_SetItem(info, key, mask)
                     : PyDict_Next(columns, &next_column, NULL, &column) &&
                           !PyDict_SetItem(info, key, column);
    PyObject *batch = done ? PyTuple_Pack(5, obs, first[0], first[1], first[2], info) : NULL;
    Py_XDECREF(info);
    Py_XDECREF(mask);
    return batch;
}

static bool count_steps(PyObject *meter, const nw_pool_state *state) {
    PyObject *steps = PyLong_FromLongLong(state->steps), *turns = PyLong_FromLongLong(state->turns);
    PyObject *ended = PyLong_FromLong(state->ended);
    PyObject *none = steps && turns && ended ? PyObject_CallMethodObjArgs(meter, names.update,
                                                                          steps, turns, ended, NULL)
                                             : NULL;
    Py_XDECREF(steps);
    Py_XDECREF(turns);
    Py_XDECREF(ended);
    Py_XDECREF(none);
    return none;
}

static PyObject *claimed_batch(PyObject *const *arguments, const int64_t *actions) {
    const double slice_seconds = 0.05; /* after which Python waits on, and can be interrupted */
    PyObject *ready = arguments[0], *obs, *set = output_of(ready, &obs), *batch, *columns;
    if (!set || set == Py_None)
        return set;
    PyObject *in_use = PyTuple_GetItem(ready, IN_USE);
    PyList_SetItem(in_use, PyList_Size(in_use) - 1, Py_NewRef(PyTuple_GetItem(set, NW_SET_TARGET)));
    nw_pool *pool = address_in(ready, NATIVE);
    const nw_arrays *arrays = address_in(set, NW_SET_ADDRESS);
    nw_outcome *outcomes = address_in(ready, OUTCOMES);
    nw_autoreset autoreset = PyLong_AsLong(arguments[6]);
    PyThreadState *thread = PyEval_SaveThread();
    nw_status status = nw_pool_step(pool, actions, arrays, autoreset, outcomes, slice_seconds);
    PyEval_RestoreThread(thread);
    if (status != NW_OK && status != NW_TIMED_OUT) {
        batch = Py_NewRef(Py_None);
    } else if (status == NW_TIMED_OUT ||
               !(columns = nw_free_array_set(PyTuple_GetItem(ready, COLUMN_SETS)))) {
        batch = PyObject_CallFunctionObjArgs(arguments[3], arguments[4], obs, arguments[5], NULL);
    } else {
        fill_columns(address_in(columns, NW_SET_ADDRESS), outcomes, pool->env_count);
        batch = batch_result(ready, obs, PyTuple_GetItem(columns, NW_SET_VIEWS));
        if (batch && !count_steps(arguments[2], &pool->state))
            Py_CLEAR(batch);
        if (batch && (pool->state.ended || pool->state.began)) /* "N" takes the batch over */
            batch = PyObject_CallMethod(arguments[4], "_with_events", "NO", batch, arguments[5]);
    }
    Py_DECREF(obs);
    Py_DECREF(set);
    return batch;
}

/* batch(ready, actions, meter, finish, owner, warn, autoreset)
 *
 * Steps every env, and returns what Gymnasium's step does. If the steps take long, it returns
 * `finish(owner, obs, warn)`, and if an episode ends or begins, `owner._with_events(batch, warn)`.
 */
static PyObject *batch(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module, (void)count;
    PyObject *ready = arguments[0];
    int claimed = ready == Py_None ? 0 : claim(PyTuple_GetItem(ready, CLAIM));
    if (claimed <= 0)
        return claimed ? NULL : Py_NewRef(Py_None);
    const nw_pool *pool = address_in(ready, NATIVE);
    PyObject *actions =
        pool->state.in_flight ? NULL : action_bytes(ready, arguments[1], pool->env_count);
    PyObject *result = actions ? claimed_batch(arguments, (const void *)PyBytes_AsString(actions))
                               : Py_NewRef(Py_None);
    Py_XDECREF(actions);
    PyDict_Clear(PyTuple_GetItem(ready, CLAIM));
    return result;
}

PyMODINIT_FUNC PyInit__steps(void) {
    static PyMethodDef functions[] = {
        {"take", take, METH_O, NULL},
        {"step", (PyCFunction)(void (*)(void))step, METH_FASTCALL, NULL},
        {"batch", (PyCFunction)(void (*)(void))batch, METH_FASTCALL, NULL},
        {0},
    };
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nlewrap._steps",
                                     .m_size = -1, .m_methods = functions};
#define X(name)                                            \
    if (!(names.name = PyUnicode_InternFromString(#name))) \
        return NULL;
    NAMES(X)
#undef X
    claim_key = PyLong_FromLong(0);
    last_info.dict =
        Py_BuildValue("{OOOOOOOiOiOi}", names.end_status, Py_None, names.is_ascended, Py_False,
                      names.killer, Py_None, names.score, 0, names.depth, 0, names.turns, 0);
    return claim_key && last_info.dict ? PyModule_Create(&definition) : NULL;
}
