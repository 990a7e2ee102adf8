/* The usual step of an env or a vector env, without the interpreter.
 *
 * In Python, the work around a step costs half as much as the game does. This is the same work, for
 * the case that nothing is out of the ordinary. In any other it does nothing and returns None, and
 * the plain Python runs instead. It is a second module in the cffi extension's file, since cffi
 * can't handle Python objects. */
#include "python/arrays.h"

#include "pool/queue.h"

/* The members of nw_result that every step returns: beside its frame, and in its info. Python has
 * the second list as STEP_KEYS. */
#define RETURNED(X) X(reward) X(terminated) X(truncated)
#define STEP_KEYS(X) X(end_status) X(is_ascended) X(score) X(depth) X(turns)
/* Those that an env with commands adds to its info. */
#define COMMAND_INFO_KEYS(X) X(refused) X(stopped) X(keys_pressed) X(turns_taken)

static struct {
#define X(name) PyObject *name, *mask_of_##name;
    RETURNED(X) STEP_KEYS(X) COMMAND_INFO_KEYS(X) X(view)
#undef X
} names;
static PyObject *claim_key;

#define MEMBERS(X, T)                                                                       \
    X(T, address)  /* of the nw_env or nw_pool, or None once a pool is closed */            \
    X(T, handle)   /* which keeps that alive */                                             \
    X(T, claim)    /* the dict that says who is in a call */                                \
    X(T, frames)   /* a list of Loans */                                                    \
    X(T, info)     /* a dict with the keys of a step's, in their order */                   \
    X(T, keys)     /* of an env: a dict of each nw_action's address, or None */             \
    X(T, statuses) /* of an env: a dict of each end status, by its number */                \
    X(T, stops)    /* of an env: the same for each nw_stop */                               \
    X(T, in_use)   /* of a pool: a list that ends with what its threads write to */         \
    X(T, actions)  /* an int64 array like a pool's batch, or like a command */              \
    X(T, table)    /* of an env: what keeps its nw_actions alive */                         \
    X(T, columns)  /* of a pool: Loans with an array for each member that a step returns */ \
    X(T, mask)     /* of a pool: a read-only array that is true for every env */

typedef struct {
    PyObject_HEAD MEMBERS(NW_FIELD_OF, ) bool has_shown;
    nw_result shown; /* by `info` */
} stepper;

static PyObject *nothing(void) { return Py_NewRef(Py_None); }

static bool claim(stepper *self) {
    if (PyDict_Size(self->claim))
        return false;
    bool claimed = !PyDict_SetItem(self->claim, claim_key, Py_None);
    PyErr_Clear(); /* the plain step will raise it again */
    return claimed;
}

/* ---- One env ---- */

/* Takes over `value`, which may be NULL after an error. */
static bool replace(PyObject *info, PyObject *key, PyObject *value) {
    bool done = value && (!PyDict_GetItem(info, key) || !PyDict_SetItem(info, key, value));
    Py_XDECREF(value);
    return done;
}

static PyObject *value_of(stepper *self, PyObject *key, bool is_bool, int64_t number) {
    PyObject *value = is_bool ? PyBool_FromLong(number) : PyLong_FromLongLong(number);
    if (!value || (key != names.end_status && key != names.stopped))
        return value;
    PyObject *status = PyObject_GetItem(key == names.stopped ? self->stops : self->statuses, value);
    Py_DECREF(value);
    return status;
}

/* Most steps change few of its values, and copying a dict is quicker than setting them. */
static PyObject *info_of(stepper *self, const nw_result *result) {
    bool done = true;
#define X(name)                                                         \
    if (done && (!self->has_shown || self->shown.name != result->name)) \
        done = replace(                                                 \
            self->info, names.name,                                     \
            value_of(self, names.name, sizeof result->name == sizeof(bool), result->name));
    STEP_KEYS(X)
    if (self->keys == Py_None) {
        COMMAND_INFO_KEYS(X)
    }
#undef X
    self->shown = *result;
    self->has_shown = done;
    return done ? PyDict_Copy(self->info) : NULL;
}

static PyObject *play(stepper *self, const nw_action *action, const nw_loan *frames,
                      PyObject *finish) {
    nw_env *env = PyLong_AsVoidPtr(self->address);
    const nw_arrays *arrays = PyLong_AsVoidPtr(frames->address);
    PyThreadState *thread = PyEval_SaveThread();
    nw_status status = nw_env_step(env, action, arrays);
    PyEval_RestoreThread(thread);
    if (status != NW_OK && status != NW_FAULT)
        return nothing();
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
static bool read_action(stepper *self, PyObject *given, nw_action *action) {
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
static PyObject *step(stepper *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)count;
    nw_action action = {0};
    if (!read_action(self, arguments[0], &action) || !claim(self))
        return nothing();
    nw_loan *frames = nw_free_loan(self->frames);
    PyObject *result = frames ? play(self, &action, frames, arguments[1]) : nothing();
    Py_XDECREF((PyObject *)frames);
    PyDict_Clear(self->claim);
    return result;
}

/* ---- Every env of a pool ---- */

static PyObject *batch_of(stepper *self, const nw_pool *pool, const nw_loan *frames,
                          const nw_loan *columns) {
#define COLUMN(name) PyDict_GetItem(columns->views, names.name)
#define X(name)                                                                                   \
    for (typeof(pool->outcomes->outcome.result.name) *to = nw_data_of(COLUMN(name)), *first = to; \
         to < first + pool->env_count; to++)                                                      \
        *to = pool->outcomes[to - first].outcome.result.name;
    RETURNED(X)
    STEP_KEYS(X)
    if (pool->takes_commands) {
        COMMAND_INFO_KEYS(X)
    }
#undef X
    PyObject *obs = PyDict_Copy(frames->views), *info = PyDict_Copy(self->info);
    PyObject *mask = PyObject_CallMethodObjArgs(self->mask, names.view, NULL);
    bool done = obs && info && mask;
#define X(name)                                                       \
    done = done && !PyDict_SetItem(info, names.name, COLUMN(name)) && \
           !PyDict_SetItem(info, names.mask_of_##name, mask);
    STEP_KEYS(X)
    if (pool->takes_commands) {
        COMMAND_INFO_KEYS(X)
    }
#undef X
    PyObject *batch =
        done ? PyTuple_Pack(5, obs, COLUMN(reward), COLUMN(terminated), COLUMN(truncated), info)
             : NULL;
    Py_XDECREF(obs);
    Py_XDECREF(info);
    Py_XDECREF(mask);
    return batch;
}

static PyObject *play_all(stepper *self, nw_pool *pool, nw_batch *batch, const nw_loan *frames,
                          const nw_loan *columns) {
    const double slice_seconds = 0.05; /* after which signal handlers get their turn */
    PyList_SetItem(self->in_use, PyList_Size(self->in_use) - 1, Py_NewRef(frames->target));
    batch->arrays = PyLong_AsVoidPtr(frames->address);
    PyThreadState *thread = PyEval_SaveThread();
    nw_status status = nw_pool_send(pool, batch);
    while (status == NW_OK && (status = nw_pool_join(pool, NULL, slice_seconds)) == NW_TIMED_OUT) {
        PyEval_RestoreThread(thread);
        if (PyErr_CheckSignals())
            return NULL;
        if (self->address == Py_None) /* it has been closed */
            return nothing();
        thread = PyEval_SaveThread();
        status = NW_OK;
    }
    PyEval_RestoreThread(thread);
    return status == NW_OK ? batch_of(self, pool, frames, columns) : nothing();
}

/* step_all(actions, autoreset, finish, warn, loans) returns `finish(batch, warn)`, where `batch` is
 * what Gymnasium's step returns, with only the STEP_KEYS in its info. `loans` replace `frames`,
 * unless None. */
static PyObject *step_all(stepper *self, PyObject *const *arguments, Py_ssize_t count) {
    (void)count;
    if (self->address == Py_None || !claim(self))
        return nothing();
    nw_pool *pool = PyLong_AsVoidPtr(self->address);
    const int64_t *given = nw_data_like(self->actions, arguments[0]);
    size_t size = pool->env_count * (pool->takes_commands ? NW_COMMAND_PARTS : 1) * sizeof *given;
    /* A copy, since another thread could change them between their check and their use. */
    nw_batch batch = {.command = NW_STEP,
                      .count = pool->env_count,
                      .autoreset = PyLong_AsLong(arguments[1]),
                      .joining = true,
                      .actions = given ? memcpy(nw_data_of(self->actions), given, size) : NULL};
    nw_loan *frames = nw_free_loan(arguments[4] == Py_None ? self->frames : arguments[4]),
            *columns = nw_free_loan(self->columns);
    PyObject *result = given && frames && columns && !pool->state.in_flight
                           ? play_all(self, pool, &batch, frames, columns)
                           : nothing();
    if (result && result != Py_None)
        result = PyObject_CallFunction(arguments[2], "NO", result, arguments[3]);
    Py_XDECREF((PyObject *)frames);
    Py_XDECREF((PyObject *)columns);
    PyDict_Clear(self->claim);
    return result;
}

/* ---- The module ---- */

static PyObject *free_loan(PyObject *module, PyObject *loans) {
    (void)module;
    PyObject *loan = (PyObject *)nw_free_loan(loans);
    return loan ? loan : nothing();
}

PyMODINIT_FUNC PyInit__steps(void) {
    static PyMemberDef members[] = {MEMBERS(NW_MEMBER_OF, stepper){0}};
    static PyMethodDef methods[] = {
        {"step", (PyCFunction)(void (*)(void))step, METH_FASTCALL, NULL},
        {"step_all", (PyCFunction)(void (*)(void))step_all, METH_FASTCALL, NULL},
        {0},
    };
    static PyMethodDef functions[] = {{"free_loan", free_loan, METH_O, NULL}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "nlewrap._steps",
                                     .m_size = -1, .m_methods = functions};
#define X(name)                                                          \
    if (!(names.name = PyUnicode_InternFromString(#name)) ||             \
        !(names.mask_of_##name = PyUnicode_InternFromString("_" #name))) \
        return NULL;
    RETURNED(X)
    STEP_KEYS(X)
    COMMAND_INFO_KEYS(X)
    X(view)
#undef X
    PyObject *module = (claim_key = PyLong_FromLong(0)) ? PyModule_Create(&definition) : NULL;
#define X(name) #name " "
    if (module &&
        (PyModule_AddStringConstant(module, "STEP_KEYS", STEP_KEYS(X)) ||
         PyModule_AddStringConstant(module, "COMMAND_INFO_KEYS", COMMAND_INFO_KEYS(X)) ||
         !nw_add_loan_type(module) ||
         !nw_add_record_type(module, "nlewrap._steps.Stepper", sizeof(stepper), members, methods)))
        Py_CLEAR(module);
    return module;
}
